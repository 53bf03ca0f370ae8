"""The incremental and stream classes of the Chinese, Japanese and Korean codecs.

A subclass names its native codec in the class attribute `codec`.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Buffer, Callable, Iterable
    from typing import Any, Protocol

    class _Codec(Protocol):
        def _initial_state(self, is_decoding: bool, /) -> int: ...
        def _encode(self, text: str, errors: str, state: int, final: bool, /) -> tuple[bytes, int, int]: ...
        def _decode(self, data: bytes, errors: str, state: int, final: bool, /) -> tuple[str, int, int]: ...


_STATE_SIZE = 8
_MOST_PENDING = 8


class _Coder:
    codec: _Codec
    _errors: str
    _state: int

    @property
    def errors(self) -> str:
        """The name of the error handler."""
        return self._errors

    @errors.setter
    def errors(self, errors: str) -> None:
        if not isinstance(errors, str):
            raise TypeError("errors must be a string")
        self._errors = errors

    def _start(self, errors: str | None, is_decoding: bool) -> None:
        self._state = self.codec._initial_state(is_decoding)
        self.errors = "strict" if errors is None else errors


class _Encoder(_Coder):
    _pending = ""

    def _encode(self, text: object, final: bool) -> bytes:
        text = self._pending + (text if isinstance(text, str) else str(text))
        encoded, used, self._state = self.codec._encode(text, self._errors, self._state, final)
        self._pending = text[used:]
        return encoded


class _Decoder(_Coder):
    _pending = b""

    def _decode(self, data: Buffer, final: bool) -> str:
        data = self._pending + data
        decoded, used, self._state = self.codec._decode(data, self._errors, self._state, final)
        if len(data) - used > _MOST_PENDING:
            raise UnicodeDecodeError("multibyte", data, used, len(data), "pending buffer overflow")
        self._pending = data[used:]
        return decoded

    def reset(self) -> None:
        """Forget any unfinished sequence, and return to ASCII."""
        # The other registers of ISO 2022 keep their character sets.
        self._state = self._state & 0xFF_FF00 | self.codec._initial_state(True) & 0xFF
        self._pending = b""


class MultibyteIncrementalEncoder(_Encoder):
    def __init__(self, errors: str | None = None) -> None:
        self._start(errors, False)

    def encode(self, input: object, final: bool = False) -> bytes:
        return self._encode(input, final)

    def reset(self) -> None:
        self._pending = ""
        self._encode("", True)

    def getstate(self) -> int:
        pending = self._pending.encode()
        return int.from_bytes(bytes([len(pending)]) + pending + self._state.to_bytes(_STATE_SIZE, "little"), "little")

    def setstate(self, state: int, /) -> None:
        if not isinstance(state, int):
            raise TypeError(f"setstate() argument must be int, not {type(state).__name__}")
        packed = state.to_bytes(1 + _MOST_PENDING + _STATE_SIZE, "little")
        end = 1 + packed[0]
        if packed[0] > _MOST_PENDING:
            raise UnicodeEncodeError("multibyte", packed.decode("latin-1"), 0, len(packed), "pending buffer too large")
        self._pending = packed[1:end].decode()
        self._state = int.from_bytes(packed[end : end + _STATE_SIZE], "little")


class MultibyteIncrementalDecoder(_Decoder):
    def __init__(self, errors: str | None = None) -> None:
        self._start(errors, True)

    def decode(self, input: Buffer, final: bool = False) -> str:
        return self._decode(input, final)

    def getstate(self) -> tuple[bytes, int]:
        return self._pending, self._state

    def setstate(self, state: tuple[bytes, int], /) -> None:
        match state:
            case tuple((bytes(pending), int(number))):
                if len(pending) > _MOST_PENDING:
                    raise UnicodeDecodeError("multibyte", pending, 0, len(pending), "pending buffer too large")
                self._state = int.from_bytes(number.to_bytes(_STATE_SIZE))
                self._pending = pending
            case _:
                raise TypeError("setstate(): illegal state argument")


class MultibyteStreamReader(_Decoder):
    def __init__(self, stream: Any, errors: str | None = None) -> None:
        self._start(errors, True)
        self.stream = stream

    def _read(self, read: Callable[..., object], size: int | None) -> str:
        if size is None:
            size = -1
        elif not isinstance(size, int):
            raise TypeError("arg 1 must be an integer")
        while size != 0:
            data = read() if size < 0 else read(size)
            if not isinstance(data, bytes):
                raise TypeError(f"stream function returned a non-bytes object ({type(data).__name__})")
            is_last = size < 0 or not data
            if (decoded := self._decode(data, is_last)) or is_last:
                return decoded
            size = 1
        return ""

    def read(self, sizeobj: int | None = None, /) -> str:
        return self._read(self.stream.read, sizeobj)

    def readline(self, sizeobj: int | None = None, /) -> str:
        return self._read(self.stream.readline, sizeobj)

    def readlines(self, sizehintobj: int | None = None, /) -> list[str]:
        return self._read(self.stream.read, sizehintobj).splitlines(keepends=True)


class MultibyteStreamWriter(_Encoder):
    def __init__(self, stream: Any, errors: str | None = None) -> None:
        self._start(errors, False)
        self.stream = stream

    def write(self, strobj: object, /) -> None:
        self.stream.write(self._encode(strobj, False))

    def writelines(self, lines: Iterable[object], /) -> None:
        for line in lines:
            self.stream.write(self._encode(line, False))

    def reset(self) -> None:
        """Write out a character that is being held back."""
        if self._pending and (encoded := self._encode("", True)):
            self.stream.write(encoded)

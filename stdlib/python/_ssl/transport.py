"""What carries a connection's encrypted bytes: a socket, or a pair of buffers in memory."""

import _socket
import _weakref
from collections.abc import Buffer

from . import constants
from .errors import SSLError, SSLWantReadError, SSLWantWriteError


def wants_read() -> SSLError:
    return SSLWantReadError(constants.SSL_ERROR_WANT_READ, "The operation did not complete (read)")


class MemoryBIO:
    """A queue of bytes."""

    __slots__ = ("_bytes", "_has_ended")

    def __init__(self) -> None:
        self._bytes = bytearray()
        self._has_ended = False

    @property
    def pending(self) -> int:
        """How many bytes there are."""
        return len(self._bytes)

    @property
    def eof(self) -> bool:
        """Whether there are no bytes, and no more will come."""
        return self._has_ended and not self._bytes

    def read(self, size: int = -1, /) -> bytes:
        """Remove and return up to size bytes, or all."""
        taken = bytes(self._bytes if size < 0 else self._bytes[:size])
        del self._bytes[: len(taken)]
        return taken

    def write(self, b: Buffer, /) -> int:
        """Add bytes, and return their number."""
        with memoryview(b) as view:
            if not view.c_contiguous:
                raise BufferError("memoryview: underlying buffer is not C-contiguous")
            if self._has_ended:
                raise SSLError(constants.SSL_ERROR_SSL, "cannot write() after write_eof()")
            self._bytes += view
            return view.nbytes

    def write_eof(self) -> None:
        """Say that no more bytes will come."""
        self._has_ended = True


class MemoryTransport:
    def __init__(self, incoming: MemoryBIO, outgoing: MemoryBIO) -> None:
        self.incoming, self.outgoing = incoming, outgoing

    def receive(self, size: int, _task: str) -> bytes:
        if not self.incoming.pending and not self.incoming.eof:
            raise wants_read()
        return self.incoming.read(size)

    def send(self, data: Buffer, _task: str) -> int:
        return self.outgoing.write(data)


class SocketTransport:
    """It calls the plain methods, since the socket's own lead back here."""

    def __init__(self, socket: _socket.socket) -> None:
        self.reference = _weakref.ref(socket)

    def socket(self) -> _socket.socket:
        if (socket := self.reference()) is None:
            raise SSLError(constants.SSL_ERROR_SSL, "Underlying socket connection gone")
        return socket

    def receive(self, size: int, task: str) -> bytes:
        try:
            return _socket.socket.recv(self.socket(), size)
        except BlockingIOError:
            raise wants_read() from None
        except TimeoutError:
            raise TimeoutError(f"The {task} operation timed out") from None

    def send(self, data: Buffer, task: str) -> int:
        try:
            return _socket.socket.send(self.socket(), data)
        except BlockingIOError:
            raise SSLWantWriteError(constants.SSL_ERROR_WANT_WRITE, "The operation did not complete (write)") from None
        except TimeoutError:
            raise TimeoutError(f"The {task} operation timed out") from None

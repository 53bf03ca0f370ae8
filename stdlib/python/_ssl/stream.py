"""One end of a connection, with the transport that carries it."""

import _thread
import _weakref
from collections.abc import Buffer

import _tls

from . import certificates, ciphers, constants
from . import context as contexts
from .errors import SSLError, SSLZeroReturnError, cut_off, failure, translated
from .transport import MemoryTransport, SocketTransport

HEADER = 5
RECORD_TYPES = range(20, 25)
# How much is encrypted before any of it is sent.
PIECE = 1 << 16


class SSLSession:
    """There are no instances: sessions are never resumed."""

    def __new__(cls) -> SSLSession:
        raise TypeError("cannot create '_ssl.SSLSession' instances")


class _SSLSocket:
    session_reused = False

    def __init__(
        self,
        settings: contexts._SSLContext,
        transport: MemoryTransport | SocketTransport,
        server_side: bool,
        server_hostname: str | None,
        owner: object,
    ) -> None:
        self._context, self._transport, self._connection = settings, transport, _tls.Connection()
        self.server_side, self.server_hostname, self.owner = bool(server_side), server_hostname, owner
        self._has_started = self._has_closed = self._was_cut_off = self._checks_peer = False
        # The part of a record that has come, and what the transport has not yet taken.
        self._record, self._unsent = b"", memoryview(b"")
        # How much of the data of an unfinished write has been encrypted.
        self._written = 0
        self._reading, self._writing = _thread.RLock(), _thread.RLock()

    @property
    def context(self) -> contexts._SSLContext:
        return self._context

    @context.setter
    def context(self, value: object) -> None:
        if not isinstance(value, contexts._SSLContext):
            raise TypeError("The value must be a SSLContext")
        self._context = value

    @property
    def owner(self) -> object:
        return self._owner() if self._owner else None

    @owner.setter
    def owner(self, value: object) -> None:
        self._owner = None if value is None else _weakref.ref(value)

    @property
    def session(self) -> None:
        return None

    @session.setter
    def session(self, value: object) -> None:
        raise TypeError("Value is not a SSLSession.")

    def _flush(self, task: str) -> None:
        with self._writing:
            while self._unsent or (outgoing := self._connection.outgoing()):
                self._unsent = self._unsent or memoryview(outgoing)
                self._unsent = self._unsent[self._transport.send(self._unsent, task) :]

    def _flush_if_possible(self) -> None:
        """Send an answer or an alert, whose loss the caller need not hear of. A writing thread does so itself."""
        if self._writing.acquire(blocking=False):
            try:
                self._flush("write")
            except OSError:
                pass
            finally:
                self._writing.release()

    def _fail(self, error: Exception) -> SSLError:
        self._flush_if_possible()
        return translated(error, self.server_hostname)

    def _take_record(self, task: str) -> bool:
        """Take in one record and no more, since select() cannot see what is read ahead. False at the end of input."""
        record = self._record
        while missing := HEADER + (int.from_bytes(record[3:HEADER]) if len(record) >= HEADER else 0) - len(record):
            if not (piece := self._transport.receive(missing, task)):
                self._was_cut_off = True
                return False
            self._record = record = record + piece
            if record[0] not in RECORD_TYPES:
                break
        self._record = b""
        try:
            self._connection.feed(record)
        except _tls.Error as error:
            raise self._fail(error) from None
        return True

    def _settings(self) -> object:
        self._checks_peer = self._context._verify_mode != constants.CERT_NONE
        return self._context._settings(self.server_side, self.server_hostname)

    def _ask_about(self, host: str | None) -> None:
        """Let the program see which host the client wants, and choose another context or refuse."""
        if not (callback := self._context._sni_callback):
            return
        try:
            owner = self.owner
            alert = callback(owner, host, self._context) if owner else constants.ALERT_DESCRIPTION_INTERNAL_ERROR
        except Exception as error:
            _tls.report_unraisable(error, "Exception ignored in ssl servername callback")
            alert = constants.ALERT_DESCRIPTION_HANDSHAKE_FAILURE
        if alert is None:
            return
        if not isinstance(alert, int):
            _tls.report_unraisable(TypeError("an integer is required"), "Exception ignored in ssl servername callback")
            alert = constants.ALERT_DESCRIPTION_INTERNAL_ERROR
        # A fatal alert, as a record in plain text.
        self._unsent = memoryview(bytes((21, 3, 3, 0, 2, 2, alert & 0xFF)))
        self._flush_if_possible()
        raise failure("CALLBACK_FAILED", "callback failed")

    def do_handshake(self) -> None:
        connection = self._connection
        if self._was_cut_off:
            raise cut_off()
        with self._reading:
            tally, role = self._context._handshakes, "accept" if self.server_side else "connect"
            tally[role] += not self._has_started
            try:
                if not self._has_started and not self.server_side:
                    connection.connect(self._settings(), self.server_hostname)
                while not connection.is_established:
                    self._has_started = True
                    if greeting := connection.greeting():
                        self._ask_about(*greeting)
                        connection.accept(self._settings())
                    self._flush("handshake")
                    if connection.peer_has_closed or not self._take_record("handshake"):
                        raise cut_off()
                    tally[role + "_good"] += connection.is_established
            except _tls.Error as error:
                raise self._fail(error) from None
            self._flush("handshake")

    def write(self, b: Buffer, /) -> int:
        """Send all the data. After SSLWantWriteError, it must be called again with the same."""
        if not self._connection.is_established:
            self.do_handshake()
        if self._was_cut_off:
            raise cut_off()
        if self._has_closed:
            raise failure("PROTOCOL_IS_SHUTDOWN", "protocol is shutdown")
        with self._writing, memoryview(b) as view, view.cast("B") as data:
            self._flush("write")
            while piece := data[self._written : self._written + PIECE]:
                with piece:
                    self._connection.write(piece)
                    self._written += len(piece)
                self._flush("write")
            self._written = 0
            return len(data)

    def _receive(self, size: int) -> bytes:
        connection = self._connection
        if not connection.is_established:
            self.do_handshake()
        with self._reading:
            while not connection.pending() and not connection.peer_has_closed:
                if not self._take_record("read"):
                    if self._context._options & constants.OP_IGNORE_UNEXPECTED_EOF:
                        return b""
                    raise cut_off()
                if not connection.pending() and not self._written:
                    self._flush_if_possible()
            if self._has_closed and not connection.pending():
                raise SSLZeroReturnError(constants.SSL_ERROR_ZERO_RETURN, "TLS/SSL connection has been closed (EOF)")
            received: bytes = connection.read(size)
            return received

    def read(self, size: int, buffer: Buffer | None = None, /) -> bytes | int:
        """Return up to size bytes, or put them in a buffer and return their number."""
        if buffer is None:
            if size < 0:
                raise ValueError("size should not be negative")
            return self._receive(size) if size else b""
        with memoryview(buffer) as view, view.cast("B") as target:
            if target.readonly:
                raise TypeError("read() argument 2 must be read-write bytes-like object")
            received = self._receive(size if 0 < size < len(target) else len(target)) if target else b""
            target[: len(received)] = received
            return len(received)

    def pending(self) -> int:
        count: int = self._connection.pending()
        return count

    def shutdown(self) -> object:
        """Close the connection at both ends, and return the socket, which goes on in plain text."""
        if not self._connection.is_established:
            raise failure("SHUTDOWN_WHILE_IN_INIT", "shutdown while in init")
        self._has_closed = True
        self._connection.close()
        self._flush("write")
        with self._reading:
            while not self._connection.peer_has_closed:
                unread = self.pending()
                if not self._take_record("read"):
                    raise cut_off()
                if self.pending() > unread:
                    raise failure("APPLICATION_DATA_AFTER_CLOSE_NOTIFY", "application data after close notify")
        return self._transport.socket() if isinstance(self._transport, SocketTransport) else None

    def getpeercert(self, der: bool = False, /) -> dict[str, object] | bytes | None:
        if not self._connection.is_established:
            raise ValueError("handshake not done yet")
        if not (chain := self._connection.peer_chain()):
            return None
        return bytes(chain[0]) if der else certificates.describe(chain[0]) if self._checks_peer else {}

    def get_unverified_chain(self) -> list[certificates.Certificate] | None:
        return [*map(certificates.Certificate, chain)] if (chain := self._connection.peer_chain()) else None

    def get_verified_chain(self) -> list[certificates.Certificate] | None:
        return [*map(certificates.Certificate, chain)] if (chain := self._connection.verified_chain()) else None

    def cipher(self) -> tuple[str, str, int] | None:
        return ciphers.summary(suite) if (suite := self._connection.suite) else None

    def shared_ciphers(self) -> list[tuple[str, str, int]] | None:
        """The suite in use, which is the only one known to be shared."""
        return [suite] if self.server_side and (suite := self.cipher()) else None

    def version(self) -> str | None:
        return ciphers.VERSIONS[self._connection.version] if self._connection.is_established else None

    def selected_alpn_protocol(self) -> str | None:
        return str(name, "utf-8") if (name := self._connection.protocol) else None

    def compression(self) -> None:
        return None

    def get_channel_binding(self, cb_type: str = "tls-unique") -> bytes:
        raise ValueError(f"'{cb_type}' channel binding type not implemented")

    def verify_client_post_handshake(self) -> None:
        raise NotImplementedError("Post-handshake auth is not supported by pyvm's TLS library")

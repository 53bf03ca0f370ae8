"""The exceptions of the ssl module."""

from . import constants


class SSLError(OSError):
    """The protocol failed."""

    __module__ = "ssl"
    library: str | None = None
    reason: str | None = None

    def __str__(self) -> str:
        return self.strerror if isinstance(self.strerror, str) else str(self.args)


class SSLCertVerificationError(SSLError, ValueError):
    """The other end's certificate is not to be believed."""

    __module__ = "ssl"
    verify_code: int
    verify_message: str


class SSLZeroReturnError(SSLError):
    """The other end has closed the connection properly."""

    __module__ = "ssl"


class SSLWantReadError(SSLError):
    """The operation can go on once there is more to read."""

    __module__ = "ssl"


class SSLWantWriteError(SSLError):
    """The operation can go on once more can be written."""

    __module__ = "ssl"


class SSLSyscallError(SSLError):
    """A system call failed."""

    __module__ = "ssl"


class SSLEOFError(SSLError):
    """The other end has gone without closing the connection."""

    __module__ = "ssl"


def failure(reason: str, message: str, library: str = "SSL") -> SSLError:
    error = SSLError(constants.SSL_ERROR_SSL, f"[{library}: {reason}] {message}")
    error.library, error.reason = library, reason
    return error


def cut_off() -> SSLError:
    reason = "UNEXPECTED_EOF_WHILE_READING"
    error = SSLEOFError(constants.SSL_ERROR_EOF, f"[SSL: {reason}] EOF occurred in violation of protocol")
    error.library, error.reason = "SSL", reason
    return error


def translated(native: Exception, host: str | None = None) -> SSLError:
    """The exception for a _tls.Error."""
    reason, message, code = native.args
    if not code:
        return failure(reason, message)
    if message == "Hostname mismatch":
        if host and (":" in host or host.replace(".", "").isdigit()):
            code, message = 64, "IP address mismatch"
        message += f", certificate is not valid for '{host}'."
    error = SSLCertVerificationError(constants.SSL_ERROR_SSL, f"[SSL: {reason}] certificate verify failed: {message}")
    error.library, error.reason, error.verify_code, error.verify_message = "SSL", reason, code, message
    return error

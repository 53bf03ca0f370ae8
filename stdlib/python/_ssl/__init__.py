"""What the ssl module needs, built on the native _tls module."""

# ruff: noqa: F401 (these names are its interface)

import os

from .certificates import Certificate, nid2obj, txt2obj
from .certificates import describe_file as _test_decode_cert
from .constants import *  # noqa: F403
from .constants import _DEFAULT_CIPHERS, _OPENSSL_API_VERSION
from .context import _SSLContext
from .errors import (
    SSLCertVerificationError,
    SSLEOFError,
    SSLError,
    SSLSyscallError,
    SSLWantReadError,
    SSLWantWriteError,
    SSLZeroReturnError,
)
from .stream import SSLSession, _SSLSocket
from .transport import MemoryBIO


def RAND_status() -> bool:
    """Return True: random bytes come from the system, which needs no seed."""
    return True


def RAND_add(string: str | bytes, entropy: float, /) -> None:
    """Do nothing: random bytes come from the system, which needs no seed."""


def RAND_bytes(n: int, /) -> bytes:
    """Return random bytes that are fit for keys."""
    return os.urandom(n)


def get_default_verify_paths() -> tuple[str, str, str, str]:
    """Return the variable and the default for the file of trusted certificates, and then for their folder."""
    files = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem")
    return "SSL_CERT_FILE", next(filter(os.path.exists, files), "/etc/ssl/cert.pem"), "SSL_CERT_DIR", "/etc/ssl/certs"

"""The settings that connections are made with."""

import _socket
import os
import warnings
from collections.abc import Buffer, Callable
from contextlib import suppress
from operator import index
from typing import Self

import _tls

from . import certificates, ciphers, constants, stream
from .certificates import Path
from .errors import SSLError, failure, translated
from .transport import MemoryBIO, MemoryTransport, SocketTransport

LOWEST, HIGHEST = constants.PROTO_MINIMUM_SUPPORTED, constants.PROTO_MAXIMUM_SUPPORTED
SWITCHES = {constants.PROTO_TLSv1_2: constants.OP_NO_TLSv1_2, constants.PROTO_TLSv1_3: constants.OP_NO_TLSv1_3}
OLD_SWITCHES = constants.OP_NO_SSLv3 | constants.OP_NO_TLSv1 | constants.OP_NO_TLSv1_1 | sum(SWITCHES.values())
DEFAULT_OPTIONS = (
    constants.OP_ALL
    | constants.OP_NO_SSLv3
    | constants.OP_NO_COMPRESSION
    | constants.OP_CIPHER_SERVER_PREFERENCE
    | constants.OP_ENABLE_MIDDLEBOX_COMPAT
)
LONGEST_PASSWORD = 1024
# The tag that a certificate starts with in DER.
SEQUENCE = b"\x30"
# The protocols that stand for one version.
PINNED = {
    constants.PROTOCOL_TLSv1: ("TLSv1", constants.PROTO_TLSv1),
    constants.PROTOCOL_TLSv1_1: ("TLSv1_1", constants.PROTO_TLSv1_1),
    constants.PROTOCOL_TLSv1_2: ("TLSv1_2", constants.PROTO_TLSv1_2),
}
OLD_VERSIONS = {constants.PROTO_SSLv3: "SSLv3", constants.PROTO_TLSv1: "TLSv1", constants.PROTO_TLSv1_1: "TLSv1_1"}


def deprecate(what: str) -> None:
    warnings.warn(f"{what} deprecated", DeprecationWarning, stacklevel=4)


def checked_password(password: object, complaint: str) -> bytes:
    if not isinstance(password, (str, bytes, bytearray)):
        raise TypeError(complaint)
    secret = password.encode() if isinstance(password, str) else bytes(password)
    if len(secret) > LONGEST_PASSWORD:
        raise ValueError(f"password cannot be longer than {LONGEST_PASSWORD} bytes")
    return secret


def ask_for_password() -> str:
    import getpass

    if not os.isatty(0):
        raise failure("BAD_PASSWORD_READ", "PEM lib: the key needs a password", "PEM")
    return getpass.getpass("Enter PEM pass phrase:")


class _SSLContext:
    security_level = 2
    # None says that the library cannot do this.
    post_handshake_auth: bool | None = None
    num_tickets = 0
    _host_flags = constants.HOSTFLAG_NO_PARTIAL_WILDCARDS
    _curves = tuple(ciphers.CURVES.values())
    _identity: object = None
    _key_log: Path | None = None
    _options = DEFAULT_OPTIONS
    _protocols: tuple[bytes, ...] = ()
    _sni_callback: Callable[..., object] | None = None
    _suites = ciphers.select("ALL")
    _verify_flags = constants.VERIFY_X509_TRUSTED_FIRST
    _versions = (constants.PROTO_TLSv1_2, HIGHEST)
    _protocol: int
    _checks_host: bool
    _verify_mode: int
    _store: _tls.Store
    _handshakes: dict[str, int]

    def __new__(cls, protocol: int, /) -> Self:
        self = super().__new__(cls)
        if protocol in PINNED or protocol == constants.PROTOCOL_TLS:
            name, version = PINNED.get(protocol, ("TLS", None))
            deprecate(f"ssl.PROTOCOL_{name} is")
            self._versions = (version, version) if version else self._versions
        elif protocol not in (constants.PROTOCOL_TLS_CLIENT, constants.PROTOCOL_TLS_SERVER):
            raise ValueError(f"invalid or unsupported protocol version {protocol}")
        self._protocol, self._store = index(protocol), _tls.Store()
        self._handshakes = {"connect": 0, "connect_good": 0, "accept": 0, "accept_good": 0}
        self._checks_host = protocol == constants.PROTOCOL_TLS_CLIENT
        self._verify_mode = constants.CERT_REQUIRED if self._checks_host else constants.CERT_NONE
        return self

    def __reduce__(self) -> str:
        raise TypeError(f"cannot pickle '{type(self).__name__}' object")

    @property
    def protocol(self) -> int:
        return self._protocol

    @property
    def check_hostname(self) -> bool:
        return self._checks_host

    @check_hostname.setter
    def check_hostname(self, value: object) -> None:
        self._checks_host = bool(value)
        if value and self._verify_mode == constants.CERT_NONE:
            self._verify_mode = constants.CERT_REQUIRED

    @property
    def verify_mode(self) -> int:
        return self._verify_mode

    @verify_mode.setter
    def verify_mode(self, value: int) -> None:
        if not constants.CERT_NONE <= index(value) <= constants.CERT_REQUIRED:
            raise ValueError("invalid value for verify_mode")
        if value == constants.CERT_NONE and self._checks_host:
            raise ValueError("Cannot set verify_mode to CERT_NONE when check_hostname is enabled.")
        self._verify_mode = index(value)

    @property
    def verify_flags(self) -> int:
        return self._verify_flags

    @verify_flags.setter
    def verify_flags(self, value: int) -> None:
        self._verify_flags = index(value)

    @property
    def options(self) -> int:
        return self._options

    @options.setter
    def options(self, value: int) -> None:
        if not 0 <= index(value) < 1 << 64:
            raise (ValueError if value < 0 else OverflowError)("options are out of range")
        if index(value) & ~self._options & OLD_SWITCHES:
            deprecate("ssl.OP_NO_SSL*/ssl.OP_NO_TLS* options are")
        self._options = index(value)

    def _checked_version(self, version: int) -> int:
        if self._protocol in PINNED:
            raise ValueError("The context's protocol doesn't support modification of highest and lowest version.")
        if index(version) not in (LOWEST, HIGHEST, *OLD_VERSIONS, *SWITCHES):
            raise ValueError(f"Unsupported TLS/SSL version {version:#x}")
        if version in OLD_VERSIONS:
            deprecate(f"ssl.TLSVersion.{OLD_VERSIONS[version]} is")
        return index(version)

    @property
    def minimum_version(self) -> int:
        return self._versions[0]

    @minimum_version.setter
    def minimum_version(self, version: int) -> None:
        version = self._checked_version(version)
        self._versions = (constants.PROTO_TLSv1_3 if version == HIGHEST else version, self._versions[1])

    @property
    def maximum_version(self) -> int:
        return self._versions[1]

    @maximum_version.setter
    def maximum_version(self, version: int) -> None:
        version = self._checked_version(version)
        self._versions = (self._versions[0], constants.PROTO_TLSv1_2 if version == LOWEST else version)

    @property
    def sni_callback(self) -> Callable[..., object] | None:
        return self._sni_callback

    @sni_callback.setter
    def sni_callback(self, callback: Callable[..., object] | None) -> None:
        if self._protocol == constants.PROTOCOL_TLS_CLIENT:
            raise ValueError("sni_callback cannot be set on TLS_CLIENT context")
        if callback is not None and not callable(callback):
            raise TypeError("not a callable object")
        self._sni_callback = callback

    @property
    def keylog_filename(self) -> Path | None:
        return self._key_log

    @keylog_filename.setter
    def keylog_filename(self, path: Path | None) -> None:
        if path is not None:
            with open(os.fspath(path), "ab") as log:
                log.write(b"" if log.tell() else b"# The secrets of TLS connections\n")
        self._key_log = path

    @keylog_filename.deleter
    def keylog_filename(self) -> None:
        raise AttributeError("attribute 'keylog_filename' of '_ssl._SSLContext' objects cannot be deleted")

    def session_stats(self) -> dict[str, int]:
        """How many handshakes have begun and succeeded. The rest is zero, as no session is kept or renegotiated."""
        unused = "number connect_renegotiate accept_renegotiate hits misses timeouts cache_full"
        return dict.fromkeys(unused.split(), 0) | self._handshakes

    def set_ciphers(self, cipherlist: str, /) -> None:
        """Choose the suites of TLS 1.2."""
        if not (suites := ciphers.select(cipherlist)):
            raise SSLError("No cipher can be selected.")
        self._suites = suites

    def get_ciphers(self) -> list[dict[str, object]]:
        return [*map(ciphers.describe, ciphers.FIXED + self._suites)]

    def set_ecdh_curve(self, name: str | bytes, /) -> None:
        """Exchange keys only on this curve."""
        if (curve := ciphers.CURVES.get(os.fsdecode(name))) is None:
            raise ValueError(f"unknown elliptic curve name {name!r}")
        self._curves = (curve,)

    def _set_alpn_protocols(self, protos: Buffer, /) -> None:
        rest, names = bytes(protos), []
        while rest:
            names.append(rest[1 : 1 + rest[0]])
            rest = rest[1 + rest[0] :]
        self._protocols = tuple(names)

    def load_cert_chain(self, certfile: Path, keyfile: Path | None = None, password: object = None) -> None:
        """Read this side's certificates and key from PEM files. The password may be a function that gives it."""
        if not (password is None or callable(password)):
            password = checked_password(password, "password should be a string or callable")
        blocks = certificates.read_pem(os.fspath(certfile))
        chain = tuple(der for label, der in blocks if label.endswith(b"CERTIFICATE"))
        blocks = blocks if keyfile is None else certificates.read_pem(os.fspath(keyfile))
        keys = [block for block in blocks if block[0].endswith(b"PRIVATE KEY")]
        if not chain or not keys:
            raise failure("NO_START_LINE", f"PEM lib: found no {'key' if chain else 'certificate'}")
        (label, key), secret = keys[0], None
        if label == b"ENCRYPTED PRIVATE KEY":
            given = ask_for_password() if password is None else password() if callable(password) else password
            secret = checked_password(given, "password callback must return a string")
        elif label.startswith(b"ENCRYPTED"):
            advice = "the key is encrypted in OpenSSL's old way; convert it with `openssl pkcs8 -topk8`"
            raise failure("UNSUPPORTED_ENCRYPTION", advice, "PEM")
        try:
            self._identity = _tls.Identity(chain, key, secret)
        except _tls.Error as error:
            raise translated(error) from None

    def _trust(self, blocks: list[tuple[bytes, bytes]]) -> int:
        """Return how many of the blocks were certificates or lists of revoked ones."""
        adders = {b"CERTIFICATE": self._store.add, b"X509 CRL": self._store.add_revocations}
        try:
            return len([adders[label](der) for label, der in blocks if label in adders])
        except _tls.Error as error:
            raise translated(error) from None

    def load_verify_locations(
        self, cafile: Path | None = None, capath: Path | None = None, cadata: str | Buffer | None = None
    ) -> None:
        """Trust the certificates in a PEM file, in a folder of them named by their hashes, or in PEM text or DER."""
        if cafile is None and capath is None and cadata is None:
            raise TypeError("cafile, capath and cadata cannot be all omitted")
        if isinstance(cadata, str):
            if not cadata.isascii():
                raise TypeError("cadata should be an ASCII string or a bytes-like object")
            if not self._trust(certificates.pem_blocks(cadata.encode())):
                raise failure("NO_START_LINE", "no start line: cadata does not contain a certificate", "PEM")
        elif cadata is not None:
            if not (pieces := certificates.split_der(bytes(memoryview(cadata)))):
                raise ValueError("Empty certificate data")
            if not pieces[0].startswith(SEQUENCE):
                raise failure("NOT_ENOUGH_DATA", "not enough data: cadata does not contain a certificate", "ASN1")
            self._trust([(b"CERTIFICATE", der) for der in pieces])
        if cafile is not None and not self._trust(certificates.read_pem(os.fspath(cafile))):
            raise failure("NO_CERTIFICATE_OR_CRL_FOUND", "no certificate or crl found", "X509")
        if capath is not None and os.path.isdir(folder := os.fsdecode(capath)):
            for name in os.listdir(folder):
                path = os.path.join(folder, name)
                if name[8:9] == "." and name[9:].removeprefix("r").isdigit() and os.path.isfile(path):
                    self._trust(certificates.read_pem(path))

    def set_default_verify_paths(self) -> None:
        """Trust what the system does, or instead what SSL_CERT_FILE and SSL_CERT_DIR name."""
        file, folders = os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")
        if file is None and folders is None:
            self._store.add_system()
        # What cannot be read is simply not trusted.
        for folder in filter(None, (folders or "").split(os.pathsep)):
            with suppress(OSError):
                self.load_verify_locations(capath=folder)
        with suppress(OSError):
            for block in certificates.read_pem(file) if file else ():
                with suppress(OSError):
                    self._trust([block])

    def _authorities(self) -> list[bytes]:
        return [der for der in self._store.certificates() if _tls.parse_certificate(der)["is_authority"]]

    def cert_store_stats(self) -> dict[str, int]:
        counts = {"x509": len(self._store.certificates()), "crl": self._store.revocation_count()}
        return counts | {"x509_ca": len(self._authorities())}

    def get_ca_certs(self, binary_form: bool = False) -> list[bytes] | list[dict[str, object]]:
        return self._authorities() if binary_form else [*map(certificates.describe, self._authorities())]

    def load_dh_params(self, path: Path, /) -> None:
        """Check the file. Its parameters go unused, as keys are always exchanged on elliptic curves."""
        if not any(label == b"DH PARAMETERS" for label, _ in certificates.read_pem(os.fspath(path))):
            raise failure("NO_START_LINE", "no start line", "PEM")

    def _settings(self, server_side: bool, host: str | None) -> object:
        least, most = self._versions
        allowed = [version for version, switch in SWITCHES.items() if not self._options & switch]
        if not (versions := tuple(one for one in allowed if least <= one and (most == HIGHEST or one <= most))):
            raise failure("NO_PROTOCOLS_AVAILABLE", "no protocols available: pyvm speaks TLS 1.2 and 1.3")
        return _tls.Settings(
            is_server=server_side,
            store=None if self._verify_mode == constants.CERT_NONE else self._store,
            required=self._verify_mode == constants.CERT_REQUIRED,
            revocation=(self._verify_flags & constants.VERIFY_CRL_CHECK_CHAIN).bit_count(),
            host=host if self._checks_host and not server_side else None,
            common_name=not self._host_flags & constants.HOSTFLAG_NEVER_CHECK_SUBJECT,
            identity=self._identity,
            versions=versions,
            suites=ciphers.FIXED + self._suites,
            curves=self._curves,
            protocols=self._protocols,
            key_log=None if self._key_log is None else os.fsdecode(self._key_log),
        )

    def _wrap(
        self, transport: MemoryTransport | SocketTransport, side: bool, host: str | None, owner: object, session: object
    ) -> stream._SSLSocket:
        if self._protocol == (constants.PROTOCOL_TLS_CLIENT if side else constants.PROTOCOL_TLS_SERVER):
            own, other = ("server", "CLIENT") if side else ("client", "SERVER")
            raise SSLError(constants.SSL_ERROR_SSL, f"Cannot create a {own} socket with a PROTOCOL_TLS_{other} context")
        if side and host is not None:
            raise ValueError("server_hostname can only be specified in client mode")
        if self._checks_host and not side and not host:
            raise ValueError("check_hostname requires server_hostname")
        if session is not None:
            raise TypeError("Value is not a SSLSession.")
        if host is not None and "\0" in host:
            raise TypeError("argument must be encoded string without null bytes, not str")
        if host is not None and host[:1] in ".":
            raise ValueError("server_hostname cannot be an empty string or start with a leading dot.")
        return stream._SSLSocket(self, transport, side, host, owner)

    def _wrap_socket(
        self,
        sock: _socket.socket,
        server_side: bool,
        server_hostname: str | None = None,
        *,
        owner: object = None,
        session: object = None,
    ) -> stream._SSLSocket:
        return self._wrap(SocketTransport(sock), server_side, server_hostname, owner, session)

    def _wrap_bio(
        self,
        incoming: MemoryBIO,
        outgoing: MemoryBIO,
        server_side: bool,
        server_hostname: str | None = None,
        *,
        owner: object = None,
        session: object = None,
    ) -> stream._SSLSocket:
        return self._wrap(MemoryTransport(incoming, outgoing), server_side, server_hostname, owner, session)

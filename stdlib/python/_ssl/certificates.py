"""Certificates as programs see them, and the PEM files that hold them."""

import binascii
import os
import time
from typing import Any

import _tls

from . import constants
from .errors import failure

type Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]

# OpenSSL's number, the short name, the long name and the dotted number of each object that has names here.
OBJECTS = (
    (13, "CN", "commonName", "2.5.4.3"),
    (100, "SN", "surname", "2.5.4.4"),
    (105, "serialNumber", "serialNumber", "2.5.4.5"),
    (14, "C", "countryName", "2.5.4.6"),
    (15, "L", "localityName", "2.5.4.7"),
    (16, "ST", "stateOrProvinceName", "2.5.4.8"),
    (660, "street", "streetAddress", "2.5.4.9"),
    (17, "O", "organizationName", "2.5.4.10"),
    (18, "OU", "organizationalUnitName", "2.5.4.11"),
    (106, "title", "title", "2.5.4.12"),
    (860, "businessCategory", "businessCategory", "2.5.4.15"),
    (661, "postalCode", "postalCode", "2.5.4.17"),
    (99, "GN", "givenName", "2.5.4.42"),
    (48, "emailAddress", "emailAddress", "1.2.840.113549.1.9.1"),
    (458, "UID", "userId", "0.9.2342.19200300.100.1.1"),
    (391, "DC", "domainComponent", "0.9.2342.19200300.100.1.25"),
    (129, "serverAuth", "TLS Web Server Authentication", "1.3.6.1.5.5.7.3.1"),
    (130, "clientAuth", "TLS Web Client Authentication", "1.3.6.1.5.5.7.3.2"),
)
LINKS = {"OCSP": "1.3.6.1.5.5.7.48.1", "caIssuers": "1.3.6.1.5.5.7.48.2", "crlDistributionPoints": "revocations"}
MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec"


def txt2obj(txt: str, name: bool = False) -> tuple[int, str, str, str]:
    """Look up an object by its dotted number or, if asked to, by a name."""
    for known in OBJECTS:
        if txt in (known[1:] if name else known[3:]):
            return known
    raise ValueError(f"unknown object '{txt}'")


def nid2obj(nid: int, /) -> tuple[int, str, str, str]:
    """Look up an object by OpenSSL's number for it."""
    for known in OBJECTS:
        if known[0] == nid:
            return known
    raise ValueError("NID must be positive." if nid < 0 else f"unknown NID {nid}")


def pem_blocks(text: bytes) -> list[tuple[bytes, bytes]]:
    """The label and the contents of each block. The label of a key that needs a password starts with ENCRYPTED."""
    blocks = []
    for block in text.split(b"-----BEGIN ")[1:]:
        label, _, rest = block.partition(b"-----")
        body, end, _ = rest.partition(b"-----END " + label)
        try:
            if b"ENCRYPTED" in body:
                blocks.append((b"ENCRYPTED " + label, b""))
            else:
                blocks.append((label, binascii.a2b_base64(b"".join(body.split()) if end else b"?", strict_mode=True)))
        except binascii.Error:
            raise failure("BAD_BASE64_DECODE", "PEM lib", "PEM") from None
    return blocks


def read_pem(path: Path) -> list[tuple[bytes, bytes]]:
    with open(path, "rb") as file:
        return pem_blocks(file.read())


def split_der(data: bytes) -> list[bytes]:
    """Certificates that lie end to end. Each starts with a tag, a count, and its length in that many bytes."""
    pieces, start = [], 0
    while start < len(data):
        content = start + 2 + (int.from_bytes(data[start + 1 : start + 2]) & 0x7F)
        end = content + int.from_bytes(data[start + 2 : content])
        pieces.append(data[start:end])
        start = end
    return pieces


def named(name: Any) -> tuple[tuple[tuple[str, str], ...], ...]:
    names = {known[3]: known[2] for known in OBJECTS}
    return tuple(tuple((names.get(number, number), text) for number, text in part) for part in name)


def shown(kind: str, name: Any) -> tuple[str, object]:
    if kind == "DirName":
        return kind, named(name)
    if kind != "IP Address":
        return kind, name
    if len(name) == 16:
        return kind, ":".join(f"{int.from_bytes(name[start : start + 2]):X}" for start in range(0, 16, 2))
    return kind, ".".join(map(str, name)) if len(name) == 4 else "<invalid>"


def describe(der: bytes) -> dict[str, object]:
    """What getpeercert() returns."""
    fields = _tls.parse_certificate(der)
    facts = {"subject": named(fields["subject"]), "issuer": named(fields["issuer"]), "version": fields["version"]}
    facts["serialNumber"] = (fields["serial"].lstrip(b"\0") or b"\0").hex().upper()
    for key, seconds in zip(("notBefore", "notAfter"), fields["validity"], strict=True):
        date = time.gmtime(seconds)
        facts[key] = MONTHS[3 * date.tm_mon - 3 :][:3] + time.strftime(" %e %H:%M:%S %Y GMT", date)
    lists = {key: tuple(place for kind, place in fields["links"] if kind == wanted) for key, wanted in LINKS.items()}
    lists["subjectAltName"] = tuple(shown(*name) for name in fields["names"])
    return facts | {key: items for key, items in lists.items() if items}


def describe_file(path: Path, /) -> dict[str, object]:
    """Describe the first certificate in a PEM file."""
    for label, der in read_pem(path):
        if label.endswith(b"CERTIFICATE"):
            return describe(der)
    raise failure("NO_START_LINE", "Error decoding PEM-encoded file", "PEM")


class Certificate:
    """One link of a chain."""

    def __init__(self, der: bytes) -> None:
        self._der = der

    def public_bytes(self, format: int = constants.ENCODING_PEM) -> str | bytes:
        if format == constants.ENCODING_DER:
            return self._der
        if format != constants.ENCODING_PEM:
            raise ValueError("Unsupported format")
        lines = (binascii.b2a_base64(self._der[start : start + 48]) for start in range(0, len(self._der), 48))
        return f"-----BEGIN CERTIFICATE-----\n{b''.join(lines).decode()}-----END CERTIFICATE-----\n"

    def get_info(self) -> dict[str, object]:
        return describe(self._der)

    def __eq__(self, other: object) -> bool:
        return self._der == other._der if isinstance(other, Certificate) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._der)

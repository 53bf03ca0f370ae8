"""The cipher suites, and OpenSSL's language for choosing among them."""

from . import constants

# By their numbers in the protocol.
NAMES = {
    0x1302: "TLS_AES_256_GCM_SHA384",
    0x1303: "TLS_CHACHA20_POLY1305_SHA256",
    0x1301: "TLS_AES_128_GCM_SHA256",
    0xC02C: "ECDHE-ECDSA-AES256-GCM-SHA384",
    0xC030: "ECDHE-RSA-AES256-GCM-SHA384",
    0xC02B: "ECDHE-ECDSA-AES128-GCM-SHA256",
    0xC02F: "ECDHE-RSA-AES128-GCM-SHA256",
    0xCCA9: "ECDHE-ECDSA-CHACHA20-POLY1305",
    0xCCA8: "ECDHE-RSA-CHACHA20-POLY1305",
}
CURVES = {"X25519": 0x1D, "prime256v1": 0x17, "secp384r1": 0x18}
VERSIONS = {constants.PROTO_TLSv1_2: "TLSv1.2", constants.PROTO_TLSv1_3: "TLSv1.3"}
# The suites of TLS 1.3 are not chosen.
FIXED = (0x1302, 0x1303, 0x1301)
WORDS_FOR_ALL = {"ALL", "DEFAULT", "HIGH", "ECDH", "ECDHE", "EECDH", "kECDHE", "kEECDH", "TLSv1.2"}
# The part of a suite's name that each other word stands for.
WORDS = {
    "AES": "AES",
    "AES128": "AES128",
    "AES256": "AES256",
    "AESGCM": "GCM",
    "CHACHA20": "CHACHA20",
    "ECDSA": "ECDSA",
    "aECDSA": "ECDSA",
    "aRSA": "-RSA-",
}


def summary(suite: int) -> tuple[str, str, int]:
    """The name, the version and the bits of the key."""
    name = NAMES[suite]
    return name, "TLSv1.3" if suite in FIXED else "TLSv1.2", 128 if "128" in name else 256


def describe(suite: int) -> dict[str, object]:
    name, version, bits = summary(suite)
    facts = {"id": 0x3000000 | suite, "name": name, "protocol": version, "description": f"{name} {version}"}
    return facts | {"strength_bits": bits, "alg_bits": bits, "aead": True}


def matching(rule: str) -> set[int]:
    def fits(word: str, name: str) -> bool:
        return word == name or word in WORDS_FOR_ALL or WORDS.get(word, "?") in name

    return {suite for suite, name in NAMES.items() if all(fits(word, name) for word in rule.split("+"))} - {*FIXED}


def select(rules: str) -> tuple[int, ...]:
    """The suites of TLS 1.2 that a list of rules leaves. Their order stays that of NAMES."""
    chosen: set[int] = set()
    banned: set[int] = set()
    for rule in rules.replace(",", " ").replace(":", " ").split():
        if rule[0] == "!":
            banned |= matching(rule[1:])
        elif rule[0] == "-":
            chosen -= matching(rule[1:])
        elif rule[0] not in "+@":
            chosen |= matching(rule.partition("@")[0])
    return tuple(suite for suite in NAMES if suite in chosen - banned)

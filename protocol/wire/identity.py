"""A party's name, Ed25519 key and self-signed certificate."""

import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.x509.oid import NameOID

from nearlink.core.errors import InputError

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,62}")
_FORMAT = "nearlink identity 1"
_LIFETIME = timedelta(days=3650)
_CLOCK_SKEW = timedelta(days=1)
_UNREADABLE = (
    ValueError,
    TypeError,
    KeyError,
    InvalidSignature,
    UnsupportedAlgorithm,
    x509.DuplicateExtension,
    x509.ExtensionNotFound,
    x509.InvalidVersion,
    x509.UnsupportedGeneralNameType,
)


@dataclass(frozen=True)
class Party:
    """What everyone may know of a party."""

    name: str
    certificate: x509.Certificate = field(repr=False)
    key: Ed25519PublicKey = field(repr=False)

    @property
    def pem(self) -> str:
        return self.certificate.public_bytes(serialization.Encoding.PEM).decode()

    @property
    def der(self) -> bytes:
        return self.certificate.public_bytes(serialization.Encoding.DER)

    def check_dates(self, now: datetime) -> None:
        start, end = self.certificate.not_valid_before_utc, self.certificate.not_valid_after_utc
        if not start <= now <= end:
            raise InputError(
                f"The certificate of {self.name} is valid only from {start:%Y-%m-%d} to "
                f"{end:%Y-%m-%d}. Check this machine's clock, or make a new identity and plan."
            )


@dataclass(frozen=True)
class Identity:
    party: Party
    key: Ed25519PrivateKey = field(repr=False)

    @property
    def name(self) -> str:
        return self.party.name

    def private_pem(self) -> bytes:
        """The private key, then the certificate."""
        key = self.key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        return key + self.party.pem.encode()


def new_identity(name: str, now: datetime) -> Identity:
    if not NAME.fullmatch(name):
        raise InputError(
            f"{name!r} cannot name a party. Use up to 63 ASCII letters, digits, '.', '_' or '-', "
            "starting with a letter or digit."
        )
    key = Ed25519PrivateKey.generate()
    public = key.public_key()
    key_id = x509.SubjectKeyIdentifier.from_public_key(public)
    # OpenSSL finds a pinned certificate by its subject, so no two may share one.
    subject = x509.Name(
        [
            x509.NameAttribute(NameOID.ORGANIZATIONAL_UNIT_NAME, _FORMAT),
            x509.NameAttribute(NameOID.COMMON_NAME, name),
            x509.NameAttribute(NameOID.SERIAL_NUMBER, key_id.digest.hex()),
        ]
    )
    certificate = (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(subject)
        .public_key(public)
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - _CLOCK_SKEW)
        .not_valid_after(now + _LIFETIME)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(key_id, critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(public), critical=False)
        .sign(key, None)
    )
    return Identity(Party(name, certificate, public), key)


def parse_party(pem: bytes, source: str) -> Party:
    try:
        certificate = x509.load_pem_x509_certificate(pem)
        certificate.verify_directly_issued_by(certificate)
        key = certificate.public_key()
        (name,) = certificate.subject.get_attributes_for_oid(NameOID.COMMON_NAME)
        (unit,) = certificate.subject.get_attributes_for_oid(NameOID.ORGANIZATIONAL_UNIT_NAME)
        if (
            isinstance(key, Ed25519PublicKey)
            and unit.value == _FORMAT
            and NAME.fullmatch(str(name.value))
            and not certificate.extensions.get_extension_for_class(x509.BasicConstraints).value.ca
        ):
            return Party(str(name.value), certificate, key)
    except _UNREADABLE:
        pass
    raise InputError(
        f"{source} is not a certificate that this nearlink reads. Use the .crt file that "
        "`nearlink identity` wrote."
    )


def parse_identity(pem: bytes, source: str) -> Identity:
    try:
        party = parse_party(pem, source)
        key = serialization.load_pem_private_key(pem, None)
        if isinstance(key, Ed25519PrivateKey) and key.public_key() == party.key:
            return Identity(party, key)
    except (InputError, *_UNREADABLE):
        pass
    raise InputError(f"{source} is damaged. Restore it, or make a new identity and plan.")

"""Knowing the server by its certificate, and having one to show it."""

import hashlib
import shutil
import socket
import tempfile
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

from asyncua import Client, ua
from asyncua.crypto import cert_gen, security_policies, uacrypto
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.x509.oid import ExtendedKeyUsageOID

from brinell.errors import InputError
from brinell_edge.config import Config, OpcUaServer

# The strongest first. The two older ones rest on SHA-1, and the standard has withdrawn them.
_POLICIES = (
    security_policies.SecurityPolicyAes256Sha256RsaPss,
    security_policies.SecurityPolicyBasic256Sha256,
    security_policies.SecurityPolicyAes128Sha256RsaOaep,
)
_MODES = {"encrypt": ua.MessageSecurityMode.SignAndEncrypt, "sign": ua.MessageSecurityMode.Sign}
# A new certificate has to be trusted on every server by hand, so it should outlast the gateway.
_VALID_DAYS = 20 * 365
_CERT_NAME, _KEY_NAME = "gateway.der", "gateway.key"


class Credentials:
    """A file that cannot be used is an error at once. The gateway's own pair is made when it is first needed."""

    def __init__(self, config: Config, server: OpcUaServer) -> None:
        self._server, self._gateway, self._folder = server, config.gateway, config.state_dir / "opcua"
        self.cert_file = server.cert_file or self._folder / _CERT_NAME
        self._key_file = server.key_file or self._folder / _KEY_NAME
        self._trusted = server.server_fingerprint
        if server.server_cert_file:
            self._trusted = _fingerprint(_read_certificate(server.server_cert_file))
        if server.cert_file:
            _read_certificate(self.cert_file)
            _read_key(self._key_file)

    async def apply(self, client: Client) -> None:
        """Before it connects. No password is sent to a server that is not the trusted one."""
        server = self._server
        if server.security != "none":
            await self._secure(client, _MODES[server.security])
        if server.username:
            client.set_user(server.username)
            client.set_password(server.secret)

    async def _secure(self, client: Client, mode: ua.MessageSecurityMode) -> None:
        if not self._server.cert_file and not self._folder.exists():
            _make_pair(self._folder, self._gateway)
        endpoints = await client.connect_and_get_server_endpoints()
        offered = {end.SecurityPolicyUri: end.ServerCertificate for end in endpoints if end.SecurityMode == mode}
        if not (policy := next((policy for policy in _POLICIES if offered.get(policy.URI)), None)):
            raise InputError(f'it offers no endpoint for security = "{self._server.security}" with a current policy')
        theirs = _first_of_chain(offered[policy.URI] or b"")
        self._verify(theirs)
        own = _read_certificate(self.cert_file)
        client.application_uri = _application_uri(own) or client.application_uri
        # The channel is keyed to this certificate, so only the holder of its private key can answer.
        await client.set_security(
            policy,
            uacrypto.CertProperties(_der(own), "der"),
            uacrypto.CertProperties(_read_key(self._key_file), "der"),
            server_certificate=uacrypto.CertProperties(_der(theirs), "der"),
            mode=mode,
        )

    def _verify(self, certificate: x509.Certificate) -> None:
        if (fingerprint := _fingerprint(certificate)) != self._trusted:
            raise InputError(
                f"its certificate is {'not the trusted one' if self._trusted else 'not trusted yet'}. If the server "
                f'itself shows this SHA-256, set server_fingerprint = "{fingerprint}"'
            )
        since, until = certificate.not_valid_before_utc, certificate.not_valid_after_utc
        if not since <= datetime.now(UTC) <= until:
            raise InputError(f"its certificate is valid only from {since:%Y-%m-%d} to {until:%Y-%m-%d}")


def _make_pair(folder: Path, gateway: str) -> None:
    """The folder appears whole or not at all, even if a check and the agent both make it."""
    key = cert_gen.generate_private_key()
    names = [x509.UniformResourceIdentifier(f"urn:brinell:{quote(gateway)}"), x509.DNSName(socket.gethostname())]
    certificate = cert_gen.generate_self_signed_app_certificate(
        key, f"Brinell {gateway}"[:64], {}, names, [ExtendedKeyUsageOID.CLIENT_AUTH], _VALID_DAYS
    )
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=folder.parent))  # Which only its owner can enter.
        try:
            (draft / _KEY_NAME).write_bytes(cert_gen.dump_private_key_as_pem(key))
            (draft / _CERT_NAME).write_bytes(_der(certificate))
            draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    except OSError as error:
        if not folder.exists():
            raise InputError(f"cannot store the gateway's certificate in {folder}: {error.strerror}") from error


def _read_certificate(path: Path) -> x509.Certificate:
    return _read(path, "certificate", x509.load_pem_x509_certificate, _first_of_chain)


def _read_key(path: Path) -> bytes:
    """As DER."""
    key = _read(
        path,
        "key without a password",
        lambda content: serialization.load_pem_private_key(content, None),
        lambda content: serialization.load_der_private_key(content, None),
    )
    return key.private_bytes(
        serialization.Encoding.DER, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


def _read[Read](path: Path, what: str, from_pem: Callable[[bytes], Read], from_der: Callable[[bytes], Read]) -> Read:
    try:
        content = path.read_bytes()
        return (from_pem if b"-----BEGIN" in content else from_der)(content)
    except OSError as error:
        raise InputError(f"cannot open {path}: {error.strerror}") from error
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is no {what}, in PEM or DER") from error


def _first_of_chain(der: bytes) -> x509.Certificate:
    """A server may append its issuers. A certificate's length is in its third and fourth byte."""
    return x509.load_der_x509_certificate(der[: 4 + int.from_bytes(der[2:4])])


def _application_uri(certificate: x509.Certificate) -> str | None:
    """Servers refuse a client that gives another than its certificate does."""
    for extension in certificate.extensions:
        if isinstance(extension.value, x509.SubjectAlternativeName):
            return next(iter(extension.value.get_values_for_type(x509.UniformResourceIdentifier)), None)
    return None


def _der(certificate: x509.Certificate) -> bytes:
    return certificate.public_bytes(serialization.Encoding.DER)


def _fingerprint(certificate: x509.Certificate) -> str:
    return hashlib.sha256(_der(certificate)).hexdigest()

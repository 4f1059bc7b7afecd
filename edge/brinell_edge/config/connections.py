"""The sections that say what the gateway connects to."""

import ipaddress
import os
import re
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

import httpx
from pydantic import Field, SecretStr, field_validator, model_validator

from brinell_edge.config.section import Location, Section
from brinell_edge.sparkplug.topics import Address

Port = Annotated[int, Field(ge=1, le=65535)]


class Mqtt(Section):
    host: str = Field("127.0.0.1", min_length=1)
    port: Port = 1883
    username: str | None = None
    password: SecretStr | None = Field(default_factory=lambda: os.environ.get("BRINELL_MQTT_PASSWORD"))  # type: ignore[assignment]
    tls: bool = False
    ca_file: Location | None = None
    cert_file: Location | None = None
    key_file: Location | None = None

    @property
    def files(self) -> list[Path | None]:
        return [self.ca_file, self.cert_file, self.key_file]


class Cloud(Section):
    url: str
    token: SecretStr = Field(default_factory=lambda: os.environ.get("BRINELL_TOKEN", ""))  # type: ignore[assignment]
    ca_file: Location | None = None
    allow_plain_http: bool = False

    @model_validator(mode="after")
    def _safe(self) -> Self:
        try:
            url = httpx.URL(self.url)
        except httpx.InvalidURL as error:
            raise ValueError("url is not an address") from error
        if url.scheme not in ("http", "https") or not url.host or url.userinfo:
            raise ValueError("url must start with https:// and hold no password")
        if url.scheme == "http" and not self.allow_plain_http and not _is_loopback(url.host):
            raise ValueError("over http:// anyone on the way can read the token; use https://, or set allow_plain_http")
        if not re.fullmatch(r"[\w-]+", self.token.get_secret_value(), re.ASCII):
            raise ValueError("give the gateway's token, as token or in the variable BRINELL_TOKEN")
        return self


class Metrics(Section):
    host: str = "127.0.0.1"
    port: Port = 9464


class Sparkplug(Section):
    publish_as: str | None = None
    """The gateway's own `group/node`. Without it, the gateway is no edge node."""
    publish_interval: float = Field(1, ge=0.1)
    """In seconds: how often what has changed is sent."""
    request_rebirths: bool = True
    mqtt: Mqtt | None = None
    """Where Sparkplug has a broker of its own."""

    @field_validator("publish_as")
    @classmethod
    def _is_a_node(cls, text: str | None) -> str | None:
        if text is not None and Address.parse(text).device:
            raise ValueError("give group/node; the machines become its devices")
        return text


class OpcUaServer(Section):
    url: str
    security: Literal["encrypt", "sign", "none"] = "encrypt"
    server_cert_file: Location | None = None
    server_fingerprint: str | None = None
    """The SHA-256 of that certificate, in its place."""
    cert_file: Location | None = None
    key_file: Location | None = None
    """The gateway's own. Without them it makes a pair."""
    username: str | None = None
    password: SecretStr | None = None
    password_variable: str = "BRINELL_OPCUA_PASSWORD"
    allow_plain_password: bool = False

    @field_validator("url")
    @classmethod
    def _is_an_endpoint(cls, text: str) -> str:
        url = urlsplit(text)
        if url.scheme != "opc.tcp" or not url.hostname or not url.port or "@" in url.netloc:
            raise ValueError("write it as opc.tcp://host:port, with no password")
        return text

    @field_validator("server_fingerprint")
    @classmethod
    def _in_plain_digits(cls, text: str | None) -> str | None:
        if text is not None and not re.fullmatch(r"[0-9a-f]{64}", text := re.sub(r"[: ]", "", text).lower()):
            raise ValueError("it must be the 64 hexadecimal digits of a SHA-256")
        return text

    @model_validator(mode="after")
    def _safe(self) -> Self:
        if bool(self.cert_file) != bool(self.key_file):
            raise ValueError("give both cert_file and key_file, or neither")
        if self.server_cert_file and self.server_fingerprint:
            raise ValueError("give either server_cert_file or server_fingerprint")
        if self.security == "none" and (self.server_cert_file or self.server_fingerprint):
            raise ValueError('with security = "none" the server cannot be verified; use "sign" or "encrypt"')
        if self.password and not self.username:
            raise ValueError("a password needs a username")
        if self.username and not self.secret:
            raise ValueError(f"give the user's password, as password or in the variable {self.password_variable}")
        if self.username and self.security != "encrypt" and not self.allow_plain_password:
            raise ValueError('others may read the password; use security = "encrypt", or set allow_plain_password')
        return self

    @property
    def secret(self) -> str:
        return self.password.get_secret_value() if self.password else os.environ.get(self.password_variable, "")

    @property
    def files(self) -> list[Path | None]:
        return [self.server_cert_file, self.cert_file, self.key_file]


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False

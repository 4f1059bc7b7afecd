"""The service's settings, from variables named `BRINELL_<SETTING>`."""

import ipaddress
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="BRINELL_", env_ignore_empty=True, frozen=True)

    state_dir: Path = Path("brinell-data/cloud")
    """Waveforms and bundles, and the embedded database. Every process must see the same folder."""
    database_url: SecretStr | None = None
    redis_url: SecretStr | None = None
    notify_urls: SecretStr = SecretStr("")
    """Apprise addresses, apart by spaces."""
    report_urls: SecretStr = SecretStr("")
    """The same, for the weekly report."""
    webhook_urls: SecretStr = SecretStr("")
    """HTTPS addresses that get each change of an alarm as JSON."""
    webhook_token: SecretStr | None = None
    public_url: str | None = None
    """Where gateways and links in notifications reach the service."""
    trusted_proxies: str = "127.0.0.1"
    allow_plain_http: bool = False
    keep_readings_days: float = Field(1100, gt=0)
    keep_waveforms_days: float = Field(90, gt=0)
    job_lapse_seconds: float = Field(30, gt=0)
    """A job whose worker has been silent this long is given to another."""
    gateway_silence_seconds: float = Field(120, gt=0)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return False


def is_loopback_url(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    return host == "localhost" or is_loopback(host)

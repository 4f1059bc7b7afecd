"""The service's settings, from variables named `BRINELL_<SETTING>`."""

from pathlib import Path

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
    public_url: str | None = None
    """Where gateways and links in notifications reach the service."""
    trusted_proxies: str = "127.0.0.1"
    allow_plain_http: bool = False
    keep_readings_days: float = Field(1100, gt=0)
    keep_waveforms_days: float = Field(90, gt=0)
    job_lapse_seconds: float = Field(30, gt=0)
    """A job whose worker has been silent this long is given to another."""
    gateway_silence_seconds: float = Field(120, gt=0)

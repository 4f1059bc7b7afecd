import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from brinell_cloud.training.features import FeatureCache

import servers

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.register_profile("long", settings.get_profile("seeded"), derandomize=False, max_examples=3000)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_environment(tmp_path_factory):
    """No test may reach the developer's own cache, database or broker."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("BRINELL_") and name != "BRINELL_DATA"]:
            patch.delenv(name)
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def data(pytestconfig):
    folder = Path(os.environ.get("BRINELL_DATA", pytestconfig.rootpath.parent / "shared" / "data")).absolute()
    if not (folder / "cwru").is_dir():
        pytest.skip("no public recordings; set BRINELL_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def postgres():
    with servers.postgres() as url:
        yield url


@pytest.fixture
def cache(tmp_path):
    return FeatureCache(tmp_path / "features")

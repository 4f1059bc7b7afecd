import pytest

from brinell_cloud.settings import Settings

import servers
from clouds import Cloud, Station


@pytest.fixture(params=["sqlite", "postgres"])
def settings(request, tmp_path):
    url = servers.new_database(request.getfixturevalue("postgres")) if request.param == "postgres" else None
    return Settings(state_dir=tmp_path / "cloud", database_url=url)


@pytest.fixture
def cloud(settings):
    with Cloud(settings) as running:
        yield running


@pytest.fixture
def station(cloud, tmp_path):
    return Station(tmp_path, cloud)

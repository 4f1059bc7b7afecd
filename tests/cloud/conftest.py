import shutil

import pytest

from brinell_cloud.settings import Settings
from brinell_cloud.store.database import open_database

import servers
from clouds import Cloud, Station


@pytest.fixture(scope="session")
def templates(tmp_path_factory, postgres):
    """An empty store of each kind. Copying one takes a fraction of the time that migrating does."""
    folder = tmp_path_factory.mktemp("templates")
    for name, url in (("sqlite", None), ("postgres", servers.new_database(postgres, "migrated"))):
        open_database(Settings(state_dir=folder / name, database_url=url)).engine.dispose()
    return folder


@pytest.fixture(params=["sqlite", "postgres"])
def settings(request, tmp_path, postgres):
    """Of a store that is not there yet, unless the test runs a cloud on it."""
    is_ready, folder = "cloud" in request.fixturenames, tmp_path / "cloud"
    if is_ready:
        shutil.copytree(request.getfixturevalue("templates") / request.param, folder)
    if request.param == "sqlite":
        return Settings(state_dir=folder)
    url = servers.new_database(postgres, template="migrated" if is_ready else "template1")
    return Settings(state_dir=folder, database_url=url)


@pytest.fixture
def cloud(settings):
    with Cloud(settings) as running:
        yield running


@pytest.fixture
def station(cloud, tmp_path):
    return Station(tmp_path, cloud)

"""One store for every command, and nothing in it forgotten too soon."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import inspect
from sqlalchemy.exc import DatabaseError

from brinell_cloud.plant.retention import forget_old
from brinell_cloud.store.database import connect

import servers
from machines import brinell

DAY = 86_400


def command(*words, **variables):
    return brinell("cloud", *words, env=os.environ | {f"BRINELL_{name}": str(v) for name, v in variables.items()})


def test_a_reading_is_kept_from_its_arrival_whatever_its_clock_said(cloud):
    now = time.time()
    reading = {"id": 1, "point": "p", "time": now - 6 * 365 * DAY, "state": "normal"}
    cloud("POST /gateways/self/events", "gateway", json={"readings": [reading]})
    totals = []
    for days in (0, 1099, 1101):
        forget_old(cloud.service, now + days * DAY)
        totals.append(cloud("GET /readings?point=p")["total"])
    assert totals == [1, 1, 0]


@pytest.mark.parametrize("changes", [True, False])
def test_a_long_poll_does_not_answer_a_token_that_was_revoked_while_it_waited(cloud, changes):
    made = cloud("POST /tokens", json={"name": "g", "role": "gateway", "gateway": "g"})
    cloud.tokens["g"] = made["token"]
    revision = cloud("GET /gateways/self/desired", "g")["revision"]
    with ThreadPoolExecutor() as pool:
        poll = pool.submit(cloud.ask, f"GET /gateways/self/desired?revision={revision}&wait=2", "g")
        time.sleep(0.5)
        cloud(f"DELETE /tokens/{made['id']}")
        if changes:
            cloud("POST /points", json={"id": "secret", "gateway": "g"})
        assert poll.result().status_code == 401


@pytest.mark.parametrize("words", [["backup", "{}/b.zip"], ["token", "list"], ["token", "revoke", "1"]])
def test_a_command_that_needs_a_store_never_makes_one(words, tmp_path):
    done = command(*(word.format(tmp_path) for word in words), STATE_DIR=tmp_path)
    assert (done.returncode, "there is no store" in done.stderr, list(tmp_path.iterdir())) == (2, True, [])


def test_a_command_without_the_databases_address_does_not_start_a_second_store(postgres, tmp_path):
    url, folder = servers.new_database(postgres), tmp_path / "cloud"
    assert command("token", "issue", "ann", STATE_DIR=folder, DATABASE_URL=url).returncode == 0
    for words in (["backup", tmp_path / "b.zip"], ["token", "issue", "bob"]):
        done = command(*words, STATE_DIR=folder)
        assert (done.returncode, "BRINELL_DATABASE_URL" in done.stderr) == (2, True)
    assert not (folder / "brinell.db").exists()
    (tmp_path / "env").write_text(f"BRINELL_DATABASE_URL={url}\r\n")
    assert "1 tokens" in command("backup", tmp_path / "b.zip", STATE_DIR=folder, ENV_FILE=tmp_path / "env").stderr


def test_a_backup_needs_the_folder_that_holds_the_waveforms(cloud, settings, tmp_path):
    cloud.add("ball", 1)
    url = (
        settings.database_url.get_secret_value()
        if settings.database_url
        else f"sqlite:///{settings.state_dir}/brinell.db"
    )
    done = command("backup", tmp_path / "b.zip", STATE_DIR=tmp_path, DATABASE_URL=url)
    assert (done.returncode, "the waveforms are not in" in done.stderr, (tmp_path / "b.zip").exists()) == (
        2,
        True,
        False,
    )


def test_a_migration_that_breaks_off_leaves_the_store_as_it_was(settings):
    db = connect(settings)
    db.migrate("0001")
    with db.engine.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE old_readings (in_the_way INTEGER)")
    before = {name: len(inspect(db.engine).get_columns(name)) for name in inspect(db.engine).get_table_names()}
    with pytest.raises(DatabaseError, match="old_readings"):
        db.migrate()
    assert {name: len(inspect(db.engine).get_columns(name)) for name in inspect(db.engine).get_table_names()} == before

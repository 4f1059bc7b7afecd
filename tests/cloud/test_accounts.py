import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest
from argon2 import PasswordHasher, profiles
from fastapi.testclient import TestClient

from brinell.fields import DAY
from brinell_cloud.access import accounts, passwords, tokens
from brinell_cloud.api.failures import CSRF_HEADER
from brinell_cloud.settings import Settings
from brinell_cloud.store.backup import backup, restore
from brinell_cloud.store.database import open_database

from clouds import ON_SQLITE_ALONE

PASSWORD = "a long enough one"


@pytest.fixture(autouse=True)
def _quick_hashes(monkeypatch):
    monkeypatch.setattr(passwords, "_HASHER", PasswordHasher.from_parameters(profiles.CHEAPEST))


def guest(cloud, address="127.0.0.1"):
    return TestClient(cloud.client.app, "https://testserver/api/v1", headers={CSRF_HEADER: "1"}, client=(address, 1))


def follow(cloud, link, **more):
    client = guest(cloud)
    client.status = client.post("/session/link", json={"link": link.partition("#")[2], "password": PASSWORD} | more)
    return client


def invited(cloud, name, role="operator"):
    return follow(cloud, cloud("POST /people", json={"name": name, "role": role})["link"])


def attempt(cloud, password, name="ann", address="192.0.2.1"):
    return guest(cloud, address).post("/session/password", json={"name": name, "password": password}).status_code


def test_guesses_are_limited_without_locking_the_person_out_elsewhere(cloud):
    invited(cloud, "ann")
    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(attempt, [cloud] * 8, "abcdefgh")) == [401] * 5 + [429] * 3
    assert (attempt(cloud, PASSWORD, "ANN"), attempt(cloud, PASSWORD, address="192.0.2.2")) == (429, 204)

    assert [attempt(cloud, "wrong", address=f"192.0.2.{n}") for n in range(21)] == [401] * 20 + [429]
    assert [attempt(cloud, "wrong", "nobody") for _ in range(6)] == [401] * 5 + [429]
    with patch("time.time", return_value=time.time() + 16 * 60):
        assert attempt(cloud, PASSWORD) == 204
    assert {entry["actor"] for entry in cloud.items("/audit", topic="session")} == {"ann"}


def test_a_link_gives_way_to_a_later_one_expires_and_ends_with_its_maker(cloud):
    first, second = (cloud("POST /people", json={"name": "ann", "role": "viewer"})["link"] for _ in range(2))
    assert follow(cloud, first).status.status_code == 404
    assert "at least 10 characters" in follow(cloud, second, password="short").status.json()["detail"]
    with patch("time.time", return_value=time.time() + 4 * DAY):
        assert follow(cloud, second).status.status_code == 404
    assert follow(cloud, second, name="admin").get("/session").json() == {"name": "ann", "role": "viewer"}
    assert cloud.ask("POST /people", json={"name": "Ann", "role": "admin"}).status_code == 409

    kept = invited(cloud, "bob", "admin").post("/people/reset", json={"name": "ann"}).json()["link"]
    cloud("DELETE /people?name=bob")
    assert follow(cloud, kept).status.status_code == 404


def test_a_lower_role_holds_at_once_for_sessions_and_tokens(cloud):
    ann = invited(cloud, "ann", "admin")
    cloud.tokens["ann"] = ann.post("/tokens", json={"name": "ann", "role": "admin"}).json()["token"]
    assert ann.post("/session").status_code == 204
    cloud("PATCH /people", json={"name": "ann", "role": "viewer"})
    assert (ann.get("/tokens").status_code, cloud.ask("GET /tokens", "ann").status_code) == (403, 403)
    cloud("PATCH /people", json={"name": "ann", "role": "operator"})
    assert (ann.get("/session").json()["role"], cloud("GET /session", "ann")["role"]) == ("operator", "viewer")
    assert [own["name"] for own in cloud.items("/tokens")].count("ann") == 1


def test_no_order_of_steps_leaves_no_admin(cloud):
    [own] = [token["id"] for token in cloud.items("/tokens") if token["role"] == "admin"]
    link = cloud("POST /people", json={"name": "ann", "role": "admin"})["link"]
    assert [cloud.ask(line).status_code for line in (f"DELETE /tokens/{own}", "DELETE /people?name=admin")] == [409] * 2
    ann = follow(cloud, link)
    cloud(f"DELETE /tokens/{own}")
    assert ann.patch("/people", json={"name": "ann", "role": "viewer"}).status_code == 409
    assert (ann.delete("/people?name=ann").status_code, ann.get("/tokens").status_code) == (409, 200)


@ON_SQLITE_ALONE
def test_the_first_admins_link_holds_only_while_there_is_none_and_hinders_no_restore(cloud, tmp_path):
    assert accounts.link_for_the_first_admin(cloud.service.db) is None
    db = open_database(fresh := Settings(state_dir=tmp_path / "fresh"))
    link = accounts.link_for_the_first_admin(db)
    invited(cloud, "ann")
    backup(cloud.service.settings, tmp_path / "b.zip")
    restore(fresh, tmp_path / "b.zip")
    assert accounts.sign_in(db, "ann", PASSWORD, "").token.role == "operator"
    with zipfile.ZipFile(tmp_path / "b.zip") as archive:
        assert PASSWORD.encode() not in b"".join(map(archive.read, archive.namelist()))

    link = accounts.link_for_the_first_admin(db := open_database(Settings(state_dir=tmp_path / "other")))
    tokens.issue(db, "bob", "admin", None, "test")
    with pytest.raises(ValueError, match="has been used"):
        accounts.accept(db, link.secret, "eve", PASSWORD)


def test_a_gateways_token_has_its_file_and_its_last_use_and_a_mistyped_one_leaves_with_it(cloud):
    made = cloud("POST /tokens", json={"name": "spare", "role": "gateway", "gateway": "gatewya"})
    assert f'token = "{made["token"]}"' in made["config"]
    cloud(f"DELETE /tokens/{made['id']}")
    assert [gateway["id"] for gateway in cloud.items("/gateways")] == ["gateway", "other"]
    cloud("GET /gateways/self/desired", "other")
    assert {token["name"] for token in cloud.items("/tokens") if token["last_used"]} == {"admin", "other"}

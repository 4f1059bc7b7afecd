import re
import zipfile

import pytest
from fastapi.testclient import TestClient

from brinell_cloud.api.gate import COOKIE, CSRF_HEADER
from brinell_cloud.console import pages
from brinell_cloud.store.backup import backup

PEOPLE, OPERATORS = "viewer operator admin", "operator admin"
ALLOWED = {
    PEOPLE: """
        POST /diagnose, GET /session, POST /session, PUT /session/password, GET /audit, GET /people,
        GET /machines/export, GET /bearings, GET /report, GET /report/schedule,
        GET /areas, GET /machines, GET /machines/{machine}, GET /gateways, GET /gateways/{gateway},
        GET /points, GET /points/{point}, GET /readings, GET /readings/trend, GET /alarms, GET /alarms/{alarm},
        GET /recordings, GET /recordings/classes, GET /recordings/export, GET /recordings/{recording},
        GET /recordings/{recording}/samples, GET /training-jobs, GET /training-jobs/{job}, GET /models,
        GET /models/{model}, GET /models/{model}/versions, GET /models/{model}/versions/{version},
        GET /models/{model}/versions/{version}/points, GET /recordings/suggestions""",
    OPERATORS: """
        POST /machines, PATCH /machines/{machine}, DELETE /machines/{machine}, DELETE /points/{point},
        POST /machines/import, PATCH /alarms/{alarm}, PATCH /recordings/{recording},
        POST /points, PATCH /points/{point}, POST /points/{point}/capture, POST /points/{point}/repairs,
        POST /alarms/{alarm}/acknowledge, POST /alarms/{alarm}/comments, POST /alarms/{alarm}/close,
        POST /alarms/{alarm}/shelve, DELETE /alarms/{alarm}/shelve,
        POST /points/{point}/accept, DELETE /points/{point}/accept,
        POST /recordings, POST /recordings/labels, DELETE /recordings/{recording}, POST /training-jobs,
        POST /training-jobs/{job}/cancel, POST /models/{model}/versions, POST /models/{model}/activate,
        PATCH /recordings/classes, POST /models/{model}/switch-off,
        POST /models/{model}/rollback, PUT /models/{model}/pins/{gateway}, DELETE /models/{model}/pins/{gateway}""",
    "admin": """
        GET /tokens, POST /tokens, DELETE /tokens/{token}, POST /people, PATCH /people, DELETE /people,
        POST /people/reset, POST /gateways, DELETE /gateways/{gateway}, POST /gateways/{gateway}/replace,
        PUT /report/schedule, POST /report/send""",
    f"{PEOPLE} gateway unknown none": "POST /session/password, POST /session/link, DELETE /session",
    "gateway": "GET /gateways/self/desired, POST /gateways/self/events, POST /gateways/self/waveforms",
    f"{PEOPLE} gateway": "GET /models/{model}/versions/{version}/bundle",
}
TABLE = {line.strip(): roles.split() for roles, lines in ALLOWED.items() for line in lines.split(",")}


def filled(path):
    return re.sub(r"\{\w+\}", "a" * 32, path.replace("{version}", "1"))


def test_every_route_against_every_role(cloud):
    paths = cloud.client.app.openapi()["paths"]
    routes = {f"{method.upper()} {path[7:]}" for path in paths if path.startswith("/api/") for method in paths[path]}
    assert routes == TABLE.keys()
    cloud.tokens |= {"unknown": "brn_unknown", "none": ""}
    for line, allowed in TABLE.items():
        for role in ("viewer", "operator", "admin", "gateway", "unknown", "none"):
            cloud.client.cookies.clear()
            status = cloud.ask(filled(line), role).status_code
            expected = {200, 204, 404, 409, 422} if role in allowed else {401} if role in ("unknown", "none") else {403}
            assert status in expected, (line, role, status)


def test_every_page_needs_a_person(cloud):
    as_gateway = {"Authorization": f"Bearer {cloud.tokens['gateway']}"}
    for route in (route for router in pages.ROUTERS for route in router.routes):
        if route.path not in ("/sign-in", "/welcome"):
            [method], path = route.methods, filled(route.path)
            assert cloud.client.request(method, path).headers["location"].startswith("/sign-in")
            assert cloud.client.request(method, path, headers=as_gateway).status_code == 403


def test_a_cookie_changes_nothing_without_the_consoles_header_and_dies_with_its_token(cloud):
    made = cloud("POST /tokens", json={"name": "ann", "role": "operator"})
    cloud.tokens["ann"] = made["token"]
    assert "httponly" in cloud.ask("POST /session", "ann").headers["set-cookie"].lower()
    assert cloud.client.cookies[COOKIE] != made["token"]
    assert cloud.client.post("/api/v1/points", json={"id": "p"}).status_code == 403
    assert cloud.client.post("/api/v1/points", json={"id": "p"}, headers={CSRF_HEADER: "1"}).status_code == 201
    cloud(f"DELETE /tokens/{made['id']}")
    assert cloud.client.get("/api/v1/points").status_code == cloud.ask("POST /diagnose", "ann").status_code == 401
    assert [(entry["actor"], entry["action"]) for entry in cloud("GET /audit")["items"][:2]] == [
        ("admin", "token.revoke"),
        ("ann", "point.create"),
    ]


def test_no_secret_is_stored(cloud, tmp_path):
    backup(cloud.service.settings, tmp_path / "all.zip")
    with zipfile.ZipFile(tmp_path / "all.zip") as archive:
        stored = b"".join(map(archive.read, archive.namelist()))
    assert b"operator" in stored
    assert b"brn_" not in stored


@pytest.mark.parametrize(("scheme", "status"), [("http", 403), ("https", 200)])
def test_beyond_loopback_a_token_needs_https(cloud, scheme, status):
    remote = TestClient(cloud.client.app, f"{scheme}://testserver", client=("192.0.2.1", 1))
    headers = {"Authorization": f"Bearer {cloud.tokens['admin']}"}
    assert remote.get("/api/v1/points", headers=headers).status_code == status


def test_a_body_over_the_limit_is_refused(cloud):
    assert cloud.ask("POST /gateways/self/events", "gateway", content=bytes(18 * 2**20)).status_code == 413

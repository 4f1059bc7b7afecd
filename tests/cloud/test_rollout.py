import threading
import time
from contextlib import ExitStack

import pytest
from pydantic import SecretStr
from redis import Redis

from brinell.models.bundle import Bundle
from brinell_cloud.access import tokens
from brinell_cloud.jobs import records, worker
from brinell_cloud.models import versions
from brinell_cloud.service import open_service

import servers
from clouds import ON_SQLITE_ALONE
from machines import SMALL, bundle, frame


def running(cloud, gateway="gateway"):
    return cloud("GET /gateways/self/desired", gateway)["models"]["default"]["version"]


def two_labels(cloud):
    for number, label in enumerate(("healthy", "outer_race")):
        for take in range(3):
            cloud.add(label, 10 * number + take)


def test_pin_promote_and_roll_back(cloud):
    for _ in range(3):
        cloud("POST /models/default/versions", content=bundle().pack())
    cloud("PUT /models/default/pins/other", json={"version": 3})
    assert (running(cloud), running(cloud, "other")) == (1, 3)
    assert cloud("POST /models/default/activate", json={"version": 3})["pins"] == {}
    assert cloud("POST /diagnose", content=frame())["model"] == {"name": "default", "version": 3}
    cloud("POST /models/default/rollback")
    assert (running(cloud), running(cloud, "other")) == (1, 1)
    assert cloud.ask("POST /models/default/rollback").status_code == 409
    assert cloud.ask("POST /models/default/versions", content=bundle().pack()[:-99]).status_code == 422


@ON_SQLITE_ALONE
def test_two_people_roll_back_to_the_same_version(cloud):
    for version in range(1, 5):
        cloud("POST /models/default/versions", content=bundle().pack())
        cloud("POST /models/default/activate", json={"version": version})
    assert '<input type="hidden" name="version" value="3"' in cloud.page("/models").partition("/rollback")[2][:200]
    assert [cloud("POST /models/default/rollback", json={"version": 3})["active"] for _ in range(2)] == [3, 3]
    assert cloud.ask("POST /models/default/rollback", json={"version": 1}).status_code == 409
    assert running(cloud) == 3


@ON_SQLITE_ALONE
def test_a_model_is_switched_off_everywhere_and_on_again(cloud):
    for model in ("defualt", "rig"):
        cloud(f"POST /models/{model}/versions", content=bundle().pack())
    cloud("PUT /models/defualt/pins/gateway", json={"version": 1})
    for _ in range(2):
        cloud("POST /models/defualt/switch-off")
    assert list(cloud("GET /gateways/self/desired", "gateway")["models"]) == ["rig"]
    assert '<select name="model"><option>rig</option><option>defualt</option></select>' in cloud.page("/models")
    cloud("POST /models/defualt/activate", json={"version": 1})
    assert cloud("GET /gateways/self/desired", "gateway")["models"].keys() == {"rig", "defualt"}


@pytest.mark.parametrize("redis_is", ["not set", "well", "emptied", "stale", "down"])
def test_the_registry_serves_the_archives_truth(settings, redis_is):
    with ExitStack() as stack:
        url = None if redis_is == "not set" else stack.enter_context(servers.redis())
        service = open_service(settings.model_copy(update={"redis_url": url and SecretStr(url)}))
        client, registry = url and Redis.from_url(url), service.registry
        tokens.issue(service.db, "test", "admin", None, "test")
        versions.upload(service, "m", bundle().pack(), "test")
        old = client and client.hgetall("brinell:rollout")
        versions.upload(service, "m", bundle().pack(), "test")
        versions.activate(service, "m", 2, "test")
        if redis_is == "emptied":
            client.flushall()
        elif redis_is == "stale":
            client.hset("brinell:rollout", mapping=old)
        elif redis_is == "down":
            stack.close()
        assert registry.sync() == (redis_is != "down")
        active = registry.rollout().active["m"]
        assert active.version == 2
        assert Bundle.unpack(registry.bundle("m", 2)).card.digest == active.digest
        if redis_is in ("well", "emptied", "stale"):
            assert float(client.hget("brinell:model:m:2", "c_best")) == bundle().card.c_best
            assert client.hget("brinell:active", "m") == b"2"


@ON_SQLITE_ALONE
def test_without_held_out_specimens_a_new_version_waits(cloud):
    assert cloud.ask("POST /training-jobs").status_code == 409
    two_labels(cloud)
    assert cloud.train(method="mvmd-svm")["version"] == 1
    assert "waits for you" in cloud.train(seed=5)["message"]
    second = cloud("GET /models/default/versions/2")
    assert (running(cloud), second["method"], second["seed"], second["created_by"]) == (1, "mvmd-svm", 5, "admin")
    assert len(second["recordings"]) == 6


def test_a_lapsed_job_is_retried_and_its_old_worker_fenced_off(cloud):
    two_labels(cloud)
    service, key = cloud.service, cloud("POST /training-jobs", json={"options": SMALL})["id"]
    stale = records.claim(service.db)
    assert records.claim(service.db) is None
    records.sweep(service, time.time() + 99)
    fresh = records.claim(service.db)
    for attempt in (stale, fresh):
        worker.run(service, attempt, threading.Event())
    job = cloud(f"GET /training-jobs/{key}")
    assert (job["state"], job["attempt"], job["version"], cloud("GET /models/default")["newest"]) == (
        "succeeded",
        2,
        1,
        1,
    )


def test_a_cancelled_job_leaves_no_version(cloud):
    two_labels(cloud)
    key = cloud("POST /training-jobs", json={"options": SMALL})["id"]
    job = records.claim(cloud.service.db)
    cloud(f"POST /training-jobs/{key}/cancel")
    worker.run(cloud.service, job, threading.Event())
    assert (cloud(f"GET /training-jobs/{key}")["state"], cloud("GET /models")["total"]) == ("cancelled", 0)

import time

import numpy as np
import pytest
from sqlalchemy import func, select

from brinell.fields import DAY
from brinell_cloud.plant import trends
from brinell_cloud.plant.retention import forget_old
from brinell_cloud.store.tables import Summary

from clouds import report

NOW = time.time()


def reading(number, days_ago, rms, unit="g", channels="xyz"):
    axes = [{"channel": name, "rms": rms * "zyx".index(name) / 2, "velocity_rms": 1.0} for name in channels]
    levels = {"unit": unit, "rms": rms, "axes": axes, "scores": {"ball": rms}, "sizes": {"ball": rms}}
    return {"id": number, "point": "p", "time": NOW - days_ago * DAY, "state": "normal"} | levels


def highest(cloud, **params):
    trend = cloud("GET /readings/trend", params={"point": "p", "buckets": 50} | params)
    series = trend["rms"], trend["ball"], trend["sizes"]["ball"], *trend["axes"]["rms"].values()
    return [max(value for value in own if value is not None) for own in series]


def summaries(cloud):
    with cloud.service.db.read() as session:
        return session.scalar(select(func.count()).select_from(Summary))


def test_each_axis_goes_by_its_name_and_in_the_newest_unit(cloud):
    report(cloud, {}, readings=[reading(1, 2, 980.665, "mg"), reading(2, 1, 0.5, channels="yz"), reading(3, 0, 0.2)])
    axes = cloud("GET /readings/trend?point=p")["axes"]["rms"]
    assert (axes["x"], axes["y"]) == (pytest.approx([0.980665, None, 0.2]), pytest.approx([0.4903325, 0.25, 0.1]))


def test_summaries_lose_no_peak_take_in_late_readings_and_expire(cloud, monkeypatch):
    monkeypatch.setattr(trends, "_AT_ONCE", 700)
    levels = np.random.default_rng(0).uniform(0.1, 1, 2400).tolist()
    report(cloud, {}, readings=[reading(n, n / 24, rms) for n, rms in enumerate(levels)])
    windows = [{}, *({"since": NOW - (days + 9.3) * DAY, "until": NOW - days * DAY} for days in (0.1, 20.4, 77.7))]
    before = [highest(cloud, **window) for window in windows]
    trends.summarise(cloud.service.db, NOW)
    assert 398 <= summaries(cloud) <= 401
    assert [highest(cloud, **window) for window in windows] == before

    report(cloud, {}, readings=[reading(9999, 50, 7.0)])
    assert highest(cloud)[0] == 7
    trends.summarise(cloud.service.db, NOW)
    assert (highest(cloud)[0], 398 <= summaries(cloud) <= 401) == (7, True)
    forget_old(cloud.service, NOW + 2000 * DAY)
    assert summaries(cloud) == 0

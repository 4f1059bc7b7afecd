"""What `docs/architecture.md` says under "Adding a detector", done as written."""

import re
from pathlib import Path

import pytest

from brinell import detectors, modes

from clouds import ON_SQLITE_ALONE, Station
from machines import record, shaken

pytestmark = ON_SQLITE_ALONE


@pytest.fixture
def with_rub(monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text()
    [code] = re.findall(r"^```python\n(.*?)^```", page.partition("## Adding a detector")[2], re.S | re.M)
    [entry] = re.findall(r'`("rub": Mode.*?)`', page)
    exec(code, module := {})
    monkeypatch.setitem(modes.MODES, *eval(f"{{{entry}}}", vars(modes)).popitem())
    detectors.DETECTORS.append(module["RUB"])
    yield
    detectors.DETECTORS.pop()


def test_its_mode_reaches_the_trend_an_alarm_and_a_label(cloud, with_rub, tmp_path):
    station = Station(tmp_path, cloud)
    for take in range(20):
        station.hear(record(take=take))
    suspected = station.hear(shaken(record(), 0.7, hz=90))
    assert (suspected.state, suspected.findings[0].level, suspected.fault) == ("suspect", "watch", None)
    assert "rub" in station.hear(shaken(record(), 2, hz=90), 3).faults
    station.sync()

    assert max(cloud("GET /readings/trend?point=p")["rub"]) == pytest.approx(2, rel=0.05)
    assert '"name": "Rub"' in cloud.page("/points/p?days=10000")
    [alarm] = cloud.open_alarms(fault="rub")
    assert (alarm["kind"], alarm["fault"], alarm["level"]) == ("machine", "rub", "plan")
    page = cloud.page(f"/alarms/{alarm['id']}")
    assert all(words in page for words in ("Rub fault", '<option value="rub">', modes.MODES["rub"].advice))
    cloud(f"POST /alarms/{alarm['id']}/close", json={"finding": "rub"})
    assert ("rub", "rub") in [(row["label"], row["fault"]) for row in cloud("GET /recordings/classes")]

import csv
import subprocess
import sys
from unittest.mock import Mock, patch

import pytest

from brinell_cloud.demo import story
from brinell_cloud.demo.stack import StepError

from machines import brinell
from public_data import rows


@pytest.mark.long
def test_the_demo_needs_neither_mosquitto_nor_redis():
    hidden = "import brinell_cloud.demo.stack as s; s.find_program = lambda name: None; import brinell.__main__"
    done = subprocess.run([sys.executable, "-c", hidden, "demo", "--exit"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "amqtt" in done.stdout
    assert "the embedded archive" in done.stdout
    assert "answers with version 2" in done.stdout
    assert "Alarm on pump-b, level plan: Cavitation" in done.stdout


def test_the_demo_fails_if_a_diagnosis_is_wrong():
    stack = Mock(next_message=lambda topic: {"state": "normal"}, wait_for=lambda what, check: ["a recording"])
    stack.call.return_value = {"items": []}
    with patch.multiple(story, retrain=Mock(), upload=Mock()), pytest.raises(StepError, match="pump-b was missed"):
        story.tell_story(stack)


@pytest.mark.long
def test_the_demo_on_real_recordings(data, tmp_path):
    listed = rows(data / "cwru/faults9.csv")
    labels = list(dict.fromkeys(row["label"] for row in listed))[::4]  # Three of the nine keep the training short.
    listed = [row for label in labels for row in [own for own in listed if own["label"] == label][:2]]
    with (tmp_path / "some.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, listed[0])
        writer.writeheader()
        writer.writerows(row | {"file": (data / "cwru" / row["file"]).absolute()} for row in listed)
    done = brinell("demo", "--data", tmp_path / "some.csv", "--exit")
    assert done.returncode == 0, done.stderr
    assert "Running model rig version 2 (mvmd-svm): C_best" in done.stdout

import subprocess
import sys

from machines import brinell


def test_the_demo_needs_neither_mosquitto_nor_redis():
    hidden = "import brinell_cloud.demo.stack as s; s.find_program = lambda name: None; import brinell.__main__"
    done = subprocess.run([sys.executable, "-c", hidden, "demo", "--exit"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "amqtt" in done.stdout
    assert "the embedded archive" in done.stdout
    assert "answers with version 2" in done.stdout


def test_the_demo_on_real_recordings(data):
    done = brinell("demo", "--data", data / "cwru/faults9.csv", "--exit")
    assert done.returncode == 0, done.stderr
    assert "Running model rig version 2 (mvmd-svm): C_best" in done.stdout

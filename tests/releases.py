"""Release 0.1.0, from this repository's history."""

import os
import subprocess
import sys
from pathlib import Path

FIRST = "d1d3f69"


def check_out(folder):
    packed = subprocess.run(["git", "archive", FIRST], cwd=Path(__file__).parents[1], capture_output=True)
    assert packed.returncode == 0, f"these tests need a clone that has commit {FIRST}; try git fetch --unshallow"
    subprocess.run(["tar", "-x", "-C", folder], input=packed.stdout, check=True)
    return Release(folder)


class Release:
    def __init__(self, folder):
        self.folder = folder
        self.variables = {"PYTHONPATH": os.pathsep.join(str(folder / part) for part in ("shared", "edge", "cloud"))}
        assert self.python("-c", "import brinell; print(brinell.__file__)").startswith(str(folder))

    def python(self, *arguments, env=None):
        command, env = [sys.executable, *map(str, arguments)], (env or os.environ) | self.variables
        done = subprocess.run(command, env=env, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def brinell(self, *arguments, env=None):
        return self.python("-m", "brinell", *arguments, env=env)

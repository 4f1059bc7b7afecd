import subprocess
import sys

from machines import bundle

SCRIPT = """
import gc, sys
import numpy as np
from numba.core.dispatcher import Dispatcher
import brinell
from brinell.diagnosis.warmup import warm_up
from brinell.machine.place import Place
from brinell.messages.samples import Frame, decode, to_binary
from brinell.report.evidence import evidence
from brinell.simulator import SimulatedMachine

def loaded():
    return sum(len(kernel.signatures) for kernel in gc.get_objects() if isinstance(kernel, Dispatcher))

warm_up(every_method=True)
before, models = loaded(), [None, *map(brinell.load_model, sys.argv[1:])]
whole = SimulatedMachine().record({"ball": 1}, seconds=3, sample_rate=25_600)
for samples in (whole.samples, whole.samples[:1], (999 * whole.samples).astype("i2"), whole.samples[:, :3000]):
    for recording in (plain := brinell.Recording(samples, 25_600, unit="g"), decode(to_binary(Frame(plain))).recording):
        for speed in ({}, {"rpm": 1800}, {"rpm_range": (900, 2000)}):
            nameplate = brinell.Nameplate(bearing="6205", **speed)
            if "rpm" in speed:
                evidence(recording, Place(nameplate=nameplate))
            for model in models if "rpm" in speed else [None]:
                brinell.diagnose(recording, nameplate, model=model, baseline=brinell.Baseline())
print(before, loaded())
"""


def test_after_the_warm_up_no_recording_waits_for_a_kernel(tmp_path):
    for method in ("mvmd-svm", "fusion", "fmd-dbn"):
        (tmp_path / method).write_bytes(bundle(method).pack())
    before, after = map(int, subprocess.check_output([sys.executable, "-c", SCRIPT, *tmp_path.iterdir()]).split())
    assert 0 < before == after

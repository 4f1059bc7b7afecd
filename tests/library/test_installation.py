"""What a gateway's processor and file system may do to the libraries."""

import os
import platform
import resource
import subprocess
import sys

import pytest

KERNEL = "import numpy, brinell.dsp.statistics as s; print(s.moments(numpy.arange(9.0)[None]).mean[0])"


def run_kernel(cache, **options):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    done = subprocess.run([sys.executable, "-c", KERNEL], env=environment, capture_output=True, text=True, **options)
    assert done.stdout == "4.0\n", done.stderr
    return done.stderr


@pytest.mark.parametrize("suffix", ["nbi", pytest.param("nbc", marks=pytest.mark.long)])
def test_an_emptied_file_in_the_kernel_cache_is_replaced(suffix, tmp_path):
    run_kernel(tmp_path)
    next(tmp_path.rglob(f"*.{suffix}")).write_bytes(b"")
    assert "is damaged" in run_kernel(tmp_path)
    assert run_kernel(tmp_path) == ""


def test_kernels_compile_on_a_full_disk(tmp_path):
    assert "Cannot cache" in run_kernel(
        tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99))
    )


@pytest.mark.skipif(platform.machine() != "x86_64", reason="AVX2 is a matter of x86 processors")
def test_the_csv_parser_needs_no_avx2():
    script = (
        "import polars, sys; "
        "print(*(m.BUILD_FEATURE_FLAGS for n, m in sys.modules.items() if n.startswith('_polars_r') and '.' not in n))"
    )
    flags = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert ("sse" in flags, "avx" in flags) == (True, False)

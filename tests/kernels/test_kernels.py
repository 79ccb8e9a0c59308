# SPDX-License-Identifier: GPL-3.0-or-later
"""Builds and runs the C++ tests of this folder, and the fuzzers.

GTEST_FILTER='Trellis*' picks some. SPARSEAIS_SANITIZE=1 adds the runs under the sanitizers.
"""

import fcntl
import os
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("SPARSEAIS_BUILD", Path(__file__).parents[2] / "build" / "run"))
CANNOT_RUN = 77

pytestmark = [
    pytest.mark.timeout(900),
    pytest.mark.skipif(not BUILD.is_dir(), reason="SPARSEAIS_BUILD names no CMake build folder"),
]
sanitized = pytest.mark.skipif(
    not os.environ.get("SPARSEAIS_SANITIZE"), reason="SPARSEAIS_SANITIZE is not set"
)


def check(*command):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode == CANNOT_RUN:
        pytest.skip(done.stdout.strip())
    if done.returncode:
        pytest.fail(done.stdout, pytrace=False)
    return done.stdout


def built(program):
    with open(BUILD / "tests.lock", "w") as lock:
        # Two test processes must not build in one folder at once.
        fcntl.flock(lock, fcntl.LOCK_EX)
        jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", str(len(os.sched_getaffinity(0))))
        check("cmake", "--build", BUILD, "--parallel", jobs, "--target", program)
    return BUILD / "tests" / program


def check_cases(program, *arguments):
    assert "[  PASSED  ] 0 tests" not in check(built(program), "--gtest_brief=1", *arguments)


@pytest.mark.parametrize("instruction_set", ["best", "avx2", "scalar"])
def test_kernels(instruction_set):
    check_cases("kernel_tests", instruction_set)


@sanitized
def test_kernels_under_the_sanitizers():
    check_cases("sanitized_kernel_tests")


@sanitized
@pytest.mark.parametrize("fuzzer", ["burst_decoder", "stored_codes"])
def test_a_fuzzer_finds_nothing_in_its_first_seeds(fuzzer):
    assert "20 passed, 0 failed" in check(built(f"fuzz_{fuzzer}"), "0", "20")

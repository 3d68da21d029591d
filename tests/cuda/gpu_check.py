"""Checks the GPU back end on a real card, then times it: `python tests/cuda/gpu_check.py [JOB ...]`.

It needs no installation and no network. Each job runs in a process of its own, so a crash loses only that job.
"""

import subprocess
import sys
import time
from pathlib import Path
from types import ModuleType

_SECONDS = 465  # for all the jobs


def main(names):
    root = Path(__file__).resolve().parents[2]
    sys.path[:0] = str(root / "app"), str(root / "model")
    sys.modules["tests"] = ModuleType("tests")  # by its path, since a stray installed `tests` would win otherwise
    sys.modules["tests"].__path__ = [str(root / "tests")]
    started = time.monotonic()

    from nextok_model.backends.cuda import unsupported
    from tests.cuda.gpu_jobs import CHECKS, TIMINGS

    jobs = CHECKS | TIMINGS
    if reason := unsupported():
        sys.exit(reason)
    if unknown := set(names) - set(jobs):
        sys.exit(f"no job is called {min(unknown)!r}; these are: {', '.join(jobs)}")
    if len(names) == 1:
        sys.exit(0 if jobs[names[0]]() else 1)

    failed = []
    for name in names or jobs:
        print(f"\n== {name}, at {time.monotonic() - started:.0f} s", flush=True)
        try:
            left = max(started + _SECONDS - time.monotonic(), 0)
            passed = subprocess.run([sys.executable, __file__, name], timeout=min(left, 150)).returncode == 0
        except subprocess.TimeoutExpired:
            print("out of time; run this job by its name", flush=True)
            passed = False
        if not passed and name in CHECKS:
            failed.append(name)
    sys.exit(f"\nFAILED: {', '.join(failed)}" if failed else print("\nEvery check passed."))


if __name__ == "__main__":
    main(sys.argv[1:])

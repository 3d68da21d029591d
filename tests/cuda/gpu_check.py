"""Checks the GPU back end on a real card, then times it: `python tests/cuda/gpu_check.py [JOB ...]`.

It needs no installation and no network. Each job runs in a process of its own, so a crash loses only that job.
"""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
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
    from tests.cuda.gpu_jobs import CHECKS, GROUPS, TIMINGS, share_card

    jobs = CHECKS | TIMINGS
    if reason := unsupported():
        sys.exit(reason)
    if unknown := set(names) - set(jobs):
        sys.exit(f"no job is called {min(unknown)!r}; these are: {', '.join(jobs)}")
    if len(names) == 1:
        share_card()
        sys.exit(0 if jobs[names[0]]() else 1)

    def run(name):
        begun = time.monotonic() - started
        command, limit = [sys.executable, "-u", __file__, name], min(max(_SECONDS - begun, 0), 240)
        try:
            job = subprocess.run(command, timeout=limit, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
            output, passed = job.stdout, job.returncode == 0
        except subprocess.TimeoutExpired as late:
            output, passed = (late.stdout or b"") + b"out of time; run this job by its name\n", False
        print(f"\n== {name}, from {begun:.0f} s\n{output.decode(errors='replace')}", end="", flush=True)
        return passed

    names, passed = names or list(jobs), {}
    with ThreadPoolExecutor(len(jobs)) as pool:
        for group in GROUPS:
            chosen = [name for name in group if name in names]
            passed |= zip(chosen, pool.map(run, chosen), strict=True)
    failed = [name for name in names if name in CHECKS and not passed[name]]
    sys.exit(f"\nFAILED: {', '.join(failed)}" if failed else print("\nEvery check passed."))


if __name__ == "__main__":
    main(sys.argv[1:])

"""Where the card's time goes."""

import json
import warnings
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from torch.profiler import ProfilerActivity, profile


def print_profile(run, least_share=0.004):
    """Kernels overlap, so each is charged the time from the end of the one before it to its own."""
    warnings.filterwarnings("ignore", ".*clears events at the end of each cycle")
    with profile(activities=[ProfilerActivity.CUDA]) as profiler:
        run()
        torch.cuda.synchronize()
    with TemporaryDirectory() as folder:
        profiler.export_chrome_trace(f"{folder}/trace.json")
        events = json.loads(Path(folder, "trace.json").read_text())["traceEvents"]
    events = sorted((event for event in events if event.get("cat") in ("kernel", "gpu_memcpy")), key=_end)
    spent, calls, now, before = Counter(), Counter(), events[0]["ts"], ""
    for event in events:
        name = event["name"][:12]
        label = f"{name} {event['args'].get('grid', '')} after {before}"
        spent[f"idle before {name}"] += max(0, event["ts"] - now)
        spent[label] += _end(event) - max(now, event["ts"])
        calls.update([label, f"idle before {name}"])
        now, before = _end(event), name
    for label, microseconds in spent.most_common():
        if (share := microseconds / spent.total()) >= least_share:
            print(f"       {share:5.1%} {calls[label]:6} x {microseconds / calls[label]:7.1f} us  {label}")


def _end(event):
    return event["ts"] + event["dur"]

#!/usr/bin/env python3
"""Set the DRAM bytes that `run` sampled beside those that Nsight Compute counted, for kernels over 50 us.

Usage: sampled_bytes.py TRACE...

Each TRACE is from `headroom run --counters --trace TRACE -- PROGRAM`, which holds both.
"""

from __future__ import annotations

import json
import statistics
import sys
from pathlib import Path

SHORTEST_MICROSECONDS = 50


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    errors = []
    for path in sys.argv[1:]:
        trace = json.loads(Path(path).read_text())
        header = trace["headroom"]
        times: dict[tuple[str, int], list[float]] = {}
        for event in trace["traceEvents"]:
            if event.get("cat") == "device" and "blocks" in event["args"]:
                name = header["work_types"][event["args"]["type"]].get("name", "")
                times.setdefault((name, event["args"]["blocks"]), []).append(event["dur"])
        sampled = {
            (one["name"], one["blocks"]): one["bytes"] for one in header["kernel_traffic"] if "sampled" in one
        }
        for one in header["kernel_traffic"]:
            key = one["name"], one["blocks"]
            if (
                not one["counted"]
                or key not in sampled
                or statistics.median(times[key]) < SHORTEST_MICROSECONDS
            ):
                continue
            errors.append(abs(sampled[key] / one["bytes"] - 1))
            sizes = f"{one['bytes'] / 1e6:9.1f} MB counted {sampled[key] / 1e6:9.1f} sampled"
            print(f"{key[0][:60]:61}{statistics.median(times[key]):8.0f} us{sizes} {errors[-1]:5.0%}")
    within = sum(error <= 0.1 for error in errors)
    print(f"{within} of {len(errors)} are within 10%; the median is {statistics.median(errors):.1%}")


if __name__ == "__main__":
    main()

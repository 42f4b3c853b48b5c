#!/usr/bin/env python3
"""Compares the arithmetic and sectors that `headroom kernel` counts with Nsight Compute's counters.

Usage: bench/kernel_counters.py HEADROOM FILE:KERNEL:N...

Nsight Compute profiles one launch of the timed kernel, in the same command. It needs profiling rights.
"""

import csv
import json
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import Any

TOLERANCE = 0.02
FLOPS = {
    f"smsp__sass_thread_inst_executed_op_{letter}{op}_pred_on.sum": (kind, 2 if op == "fma" else 1)
    for letter, kind in (("f", "fp32"), ("d", "fp64"))
    for op in ("add", "mul", "fma")
}
# Each metric adds so many times its value to one of our counts.
METRICS = {
    **FLOPS,
    **{
        f"l1tex__t_sectors_pipe_lsu_mem_global_op_{op}.sum": ("sectors", 1)
        for op in ("ld", "st", "atom", "red")
    },
    **{
        f"l1tex__data_pipe_lsu_wavefronts_mem_shared_op_{op}.sum": ("shared passes", 1) for op in ("ld", "st")
    },
    "smsp__inst_executed.sum": ("instructions", 1),
    "launch__thread_count": ("threads", 1),
}
HELD_TO_TOLERANCE = ("fp32", "fp64", "sectors")


def counted(answer: dict[str, Any]) -> Counter[str]:
    counts = answer["kernel"].get("counts", {})
    totals: Counter[str] = Counter(threads=counts["threads"]) if counts else Counter()
    for line in counts.get("lines", []):
        totals.update(line.get("flops", {}))
        totals["instructions"] += line.get("instructions", 0)
        for access in line.get("accesses", []):
            if access["space"] == "global":
                totals["sectors"] += access.get("sectors", 0)
            elif access["space"] == "shared" and access["kind"] != "atomic":
                totals["shared passes"] += access.get("passes", 0)
    return totals


def profiled(command: list[str], kernel: str, skipped: int) -> Counter[str]:
    options = ["--clock-control", "none", "--target-processes", "all", "--csv", "--print-units", "base"]
    first_launch = [
        "--kernel-name",
        kernel.split("<")[0],
        "--launch-skip",
        str(skipped),
        "--launch-count",
        "1",
        "--kill",
        "yes",
    ]
    printed = subprocess.run(
        ["ncu", *options, *first_launch, "--metrics", ",".join(METRICS), *command],
        capture_output=True,
        text=True,
    ).stdout
    totals: Counter[str] = Counter()
    for row in csv.DictReader(line for line in printed.splitlines() if line.startswith('"')):
        name, factor = METRICS[row["Metric Name"]]
        totals[name] += factor * round(float(row["Metric Value"].replace(",", "")))
    return totals


def both_counts(headroom: str, file: str, kernel: str, n: str) -> tuple[Counter[str], Counter[str]]:
    command = [headroom, "kernel", file, "--name", kernel, "--n", n, "--no-search", "--json"]
    answer = subprocess.run(command, capture_output=True, text=True).stdout
    ours = counted(json.loads(answer)) if answer else Counter()
    # A kernel that works in place is first launched three times at a small size.
    for skipped in (0, 3) if ours else ():
        theirs = profiled(command, kernel, skipped)
        if theirs.pop("threads", 0) == ours["threads"]:
            return ours, theirs
    return ours, Counter()


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    cases = [case.rsplit(":", 2) for case in sys.argv[2:]]
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda case: both_counts(sys.argv[1], *case), cases))
    within = 0
    for (_, kernel, n), (ours, theirs) in zip(cases, results):
        errors = {
            name: ours[name] / max(theirs[name], 1) - 1 for name in theirs if ours[name] or theirs[name]
        }
        close = bool(errors) and all(abs(errors.get(name, 0)) <= TOLERANCE for name in HELD_TO_TOLERANCE)
        within += close
        shown = ", ".join(f"{name} {theirs[name]:.4g} {error:+.2%}" for name, error in errors.items())
        print(f"{kernel} at {n}: {shown or 'no counts'}{'' if close else '  MISS'}", flush=True)
    print(f"{within} of {len(cases)} have their arithmetic and sectors within {TOLERANCE:.0%}")


if __name__ == "__main__":
    main()

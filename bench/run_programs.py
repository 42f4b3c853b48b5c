#!/usr/bin/env python3
"""Run the programs of library_programs.py under `headroom run`, unmodified, and time what that costs.

Usage: run_programs.py HEADROOM RUNS [--plain] [--no-counters] NAME...

RUNS gets each one's trace as NAME.json and its own timing of a step as NAME.seconds, for score_fixes.py, and
its report as NAME.txt. With --plain, each also runs without Headroom.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import time
from pathlib import Path

# They import side by side, and then take turns on the GPU.
SECONDS_TO_IMPORT = 25


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("headroom")
    parser.add_argument("runs", type=Path)
    parser.add_argument("names", nargs="+")
    parser.add_argument("--plain", action="store_true")
    parser.add_argument("--no-counters", action="store_true")
    options = parser.parse_args()
    options.runs.mkdir(parents=True, exist_ok=True)

    def start(name: str, traced: bool) -> subprocess.Popen[str]:
        command = [sys.executable, str(Path(__file__).with_name("library_programs.py")), "--loop", name]
        if traced:
            flags = ["--trace", str(options.runs / f"{name}.json"), *["--no-counters"] * options.no_counters]
            command = [options.headroom, "run", *flags, "--", *command]
        pipe = subprocess.PIPE
        return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True)

    ways = (False, True) if options.plain else (True,)
    waiting = [(name, traced, start(name, traced)) for name in options.names for traced in ways]
    time.sleep(SECONDS_TO_IMPORT)
    for name, traced, process in waiting:
        began = time.perf_counter()
        step, report = process.communicate("")
        took = time.perf_counter() - began
        print(
            f"{name:22}{'run' if traced else 'plain':6}{took:5.1f} s in all, a step {step.strip()}",
            flush=True,
        )
        if traced:
            (options.runs / f"{name}.txt").write_text(report)
            (options.runs / f"{name}.seconds").write_text(step)


if __name__ == "__main__":
    main()

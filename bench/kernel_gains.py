#!/usr/bin/env python3
"""Scores the first cause and the predicted gain of each rung of a ladder of kernels against the next rung.

    bench/kernel_gains.py HEADROOM ANSWER.json... --ladder naive,tiled,padded [--ladder ...]

Each answer is from `headroom kernel --json`, and is judged again by HEADROOM, so no GPU is needed.
A rung is the start of a kernel's name. Rungs of different sizes are compared by their FLOPs or bytes.
"""

import argparse
import json
import subprocess
from typing import Any

Verdict = dict[str, Any]


def verdicts_in(headroom: str, path: str) -> list[Verdict]:
    done = subprocess.run([headroom, "explain", path, "--json"], capture_output=True, text=True, check=True)
    return list(json.loads(done.stdout)["verdicts"])


def real_gain(slow: Verdict, fast: Verdict) -> float:
    by_arithmetic = slow.get("flops", 0) > slow["bytes"]
    work = "flops" if by_arithmetic else "bytes"
    return float(slow["seconds"] / fast["seconds"] * fast[work] / slow[work])


def causes_text(verdict: Verdict) -> str:
    left, causes = verdict["seconds"], []
    for finding in verdict["findings"]:
        if finding.get("source"):
            causes.append(f"`{finding['id']}` {left / (left - finding['saving_seconds']):.2f}x")
            left -= finding["saving_seconds"]
    return ", then ".join(causes) or "None"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("headroom")
    parser.add_argument("answers", nargs="+")
    parser.add_argument("--ladder", action="append", required=True)
    options = parser.parse_args()
    verdicts = [verdict for path in options.answers for verdict in verdicts_in(options.headroom, path)]
    print("| Kernel | Verdict | Causes, with predicted gains | Next rung's real gain |\n|---|---|---|---|")
    for ladder in options.ladder:
        rungs = [next(v for v in verdicts if v["label"].startswith(name)) for name in ladder.split(",")]
        for rung, following in zip(rungs, [*rungs[1:], None]):
            gain = f"{real_gain(rung, following):.2f}x" if following else ""
            print(f"| `{rung['label'].split('<')[0]}` | `{rung['verdict']}` | {causes_text(rung)} | {gain} |")


if __name__ == "__main__":
    main()

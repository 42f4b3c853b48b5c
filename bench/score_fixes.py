#!/usr/bin/env python3
"""Score Headroom's top cause and predicted step on programs recorded before and after one fix.

Usage: score_fixes.py HEADROOM FOLDER [NAME]...
       score_fixes.py HEADROOM FOLDER --runs RUNS [NAME]...

FOLDER is what library_programs.py wrote. A saving is right within 20% of the measured one, and a step within
a factor of two. A well-tuned program must be promised less than 10% of its step.

With --runs, the traces are those that run_programs.py left in RUNS. A line is then right if it holds the call
that has the fault: that of the model, or the one that takes the next batch.
"""

from __future__ import annotations

import json
import linecache
import subprocess
import sys
from pathlib import Path
from typing import Any


def names_the_line(finding: dict[str, Any]) -> bool:
    source = finding.get("source", {"file": "", "line": 0})
    text = linecache.getline(
        str(Path(__file__).with_name(Path(source["file"]).name or "none")), source["line"]
    )
    of_batches = finding["id"] in ("host-bound", "pageable-memory")
    return any(
        call in text for call in (["next(batches)"] if of_batches else ["model(", "forward(", "encoder("])
    )


def row(headroom: str, folder: Path, runs: Path | None, name: str) -> str:
    trace = runs / f"{name}.json" if runs else folder / f"{name}-before.json.gz"
    command = [headroom, "explain", str(trace), "--json"]
    answer = json.loads(subprocess.run(command, capture_output=True, text=True, check=True).stdout)
    before = json.loads((folder / f"{name}-before.json").read_text())
    if runs:
        before["seconds"] = float((runs / f"{name}.seconds").read_text())
    step = answer["run"]["step_seconds"]
    cells = [name, f"{step * 1e3:.3g} / {before['seconds'] * 1e3:.3g}"]
    if before["cause"] is None:
        promised = 1 - answer["run"]["step_seconds_after"] / step
        return " | ".join(
            [*cells, f"{promised:.1%} promised", "", "", "right" if promised < 0.1 else "wrong"]
        )
    if not answer["findings"]:
        return " | ".join([*cells, "none", "", "", "wrong cause"])

    top = answer["findings"][0]
    after = json.loads((folder / f"{name}-after.json").read_text())["seconds"]
    predicted = top["step_seconds_after"]
    error = (step - predicted) / (before["seconds"] - after) - 1
    checks = {
        "cause": top["id"] == before["cause"],
        "saving": abs(error) <= 0.2,
        "step": 0.5 <= predicted / after <= 2,
        "line": runs is None or names_the_line(top),
        "share": runs is None or answer["run"]["judged_share"] >= 0.95,
    }
    misses = ", ".join(f"wrong {what}" for what, holds in checks.items() if not holds)
    return " | ".join(
        [
            *cells,
            top["id"] + " (measured)" * top.get("saving_measured", False),
            f"{predicted * 1e3:.3g} / {after * 1e3:.3g}",
            f"{error:+.0%}",
            misses or "right",
        ]
    )


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    folder = Path(sys.argv[2])
    runs, names = (Path(sys.argv[4]), sys.argv[5:]) if sys.argv[3:4] == ["--runs"] else (None, sys.argv[3:])
    recorded = sorted(path.name.rsplit("-", 1)[0] for path in folder.glob("*-before.json"))
    print(
        "| Program | Step, ms (answer / measured) | Top cause | After the fix, ms | Error of the saving | |"
    )
    print("|---|---|---|---|---|---|")
    for name in names or recorded:
        print(f"| {row(sys.argv[1], folder, runs, name)} |", flush=True)


if __name__ == "__main__":
    main()

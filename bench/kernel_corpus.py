#!/usr/bin/env python3
"""Gives .cu or .cl files to `headroom kernel`, and prints the shares that compile and get a verdict.

Usage: bench/kernel_corpus.py HEADROOM PATH... [--flags LIST] [--save FOLDER] [-- MORE FLAGS]

A PATH is a file or a folder to search; files with the same content count once. Each line of LIST is the
end of a file's path and the -I or -D flags that it needs. FOLDER gets each answer as JSON, to be read.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

KERNEL = re.compile(r"\b(?:__global__|__kernel|kernel)\s+(?:[\w(),]+\s+)*?void\b")
COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)


def kernels_in_text(file: Path) -> int:
    """Stands in for the compiler's count where a file gives no answer."""
    return len(KERNEL.findall(COMMENT.sub("", file.read_text(errors="replace"))))


def files_under(paths: list[Path]) -> list[Path]:
    by_content: dict[bytes, Path] = {}
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.suffix in (".cl", ".cu", ".cuh") and kernels_in_text(file) > 0:
                by_content.setdefault(b"".join(file.read_bytes().split()), file)
    return list(by_content.values())


def flags_for(file: Path, listed: Path | None) -> list[str]:
    for line in listed.read_text().splitlines() if listed else []:
        words = shlex.split(line, comments=True)
        if words and str(file).endswith(words[0]):
            return words[1:]
    return []


def tally_answer(answer: dict[str, Any], totals: Counter[str]) -> None:
    for verdict, kernel in zip(answer["verdicts"], answer.get("kernels") or [answer["kernel"]]):
        findings = verdict["findings"]
        wrong = any(each["id"] == "wrong-output" and each["certainty"] == "shown" for each in findings)
        totals.update(["kernels", "compile", "wrong-output" if wrong else verdict["verdict"]])
        totals["get a verdict"] += verdict["verdict"] != "unknown"
        totals["are counted"] += verdict["verdict"] != "unknown" and bool(kernel.get("counts"))
        detail = " ".join(each["id"] for each in findings)
        if verdict["verdict"] == "unknown" and findings:
            detail = findings[0]["message"][:150]
        print(f"  {verdict['label'][:40]:40} {verdict['verdict']:14} {detail}")


def main() -> None:
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("headroom")
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--flags", type=Path)
    parser.add_argument("--save", type=Path)
    options = parser.parse_args(words[:split])

    totals: Counter[str] = Counter()
    began = time.monotonic()
    for file in files_under(options.paths):
        flags = flags_for(file, options.flags)
        start = time.monotonic()
        command = [options.headroom, "kernel", str(file), "--json", *flags, *words[split + 1 :]]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        print(f"{file} {' '.join(flags)} ({time.monotonic() - start:.1f} s)")
        if done.stdout:
            tally_answer(json.loads(done.stdout), totals)
        else:
            totals["kernels"] += kernels_in_text(file)
            totals["compile"] += 0 if "does not compile" in done.stderr else kernels_in_text(file)
            print("  " + " | ".join(done.stderr.splitlines())[:500])
        if done.stdout and options.save:
            options.save.mkdir(parents=True, exist_ok=True)
            (options.save / ("_".join(file.parts[-3:]) + ".json")).write_text(done.stdout)
        sys.stdout.flush()

    kernels = totals.pop("kernels", 0)
    print(f"{kernels} kernels in {time.monotonic() - began:.0f} s")
    for name, count in totals.most_common():
        print(f"  {count:4} {count / kernels:4.0%} {name}")


if __name__ == "__main__":
    main()

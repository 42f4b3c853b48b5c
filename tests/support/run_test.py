"""Tracing OpenCL programs with `headroom run`."""

import json
import os
import subprocess
import sys
from pathlib import Path

from command import HEADROOM, SOURCE, CommandTest
from documents import SAMPLES

EXAMPLE = Path(os.environ["HEADROOM_BUILD"]) / "examples/opencl_findings"
PROGRAM = [sys.executable, str(SOURCE / "tests/trace/opencl_program.py")]
SAMPLE = SAMPLES / "traces/trace-v1.json"
SCHEMA = json.loads((SOURCE / "schemas/trace.schema.json").read_text())
FIVE_WRITES = {"h2d 1 KiB, pageable": 5}


def counts(answer):
    return {group["label"]: group["count"] for group in answer["run"]["groups"]}


def savings(answer):
    return {finding["id"]: finding["saving_seconds"] for finding in answer["findings"]}


class RunTest(CommandTest):
    def setUp(self):
        super().setUp()
        # Measuring ceilings is slow, and has a test of its own.
        self.profile = self.folder / "profile.json"
        device = {"id": "opencl:0", "name": "A CPU", "kind": "cpu", "results": []}
        self.profile.write_text(json.dumps({"format": "headroom-profile", "version": 1, "devices": [device]}))

    def options(self, *more):
        return ["run", "--profile", str(self.profile), "--output", "answer.json", *more, "--"]

    def answer(self):
        return json.loads((self.folder / "answer.json").read_text())

    def trace(self, *command, options=(), **how):
        self.done = self.headroom(*self.options(*options), *command, **how)
        return self.answer()

    def start(self, mode, *options):
        child = subprocess.Popen(
            [HEADROOM, *self.options(*options), *PROGRAM, mode],
            cwd=self.folder,
            env=self.env,
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self.addCleanup(child.kill)
        self.assertEqual(child.stdout.readline(), "ready\n")
        return child

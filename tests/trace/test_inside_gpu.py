"""What `run` sees inside CUDA kernels: counters, libraries' shapes, PyTorch's operators, and lines."""

import importlib.util
import json
import os
import sys
import unittest
from pathlib import Path

from command import SOURCE, CommandTest, main_needing_gpu

PROGRAM = Path(os.environ["HEADROOM_BUILD"]) / "tests/inside_kernels"
TRAINING = """\
import sys, torch
torch.manual_seed(0)
model = torch.nn.Sequential(*[torch.nn.Linear(2048, 2048) for _ in range(4)]).cuda()
batch, optimiser = torch.randn(4096, 2048, device="cuda"), torch.optim.SGD(model.parameters(), 1e-3)
def step():
    optimiser.zero_grad()
    output = model(batch)
    output.square().mean().backward()
    optimiser.step()
for _ in range(60):
    step()
with torch.autograd.profiler.profile(use_device="cuda", use_kineto=True) as profile:
    step()
print(any(event.device_type.name == "CUDA" for event in profile.function_events))
print(model(batch).sum().item(), sys.marker, sys.gettrace())
"""


def line_of(text, part):
    return next(number for number, line in enumerate(text.splitlines(), 1) if part in line)


def verdict_on(answer, name):
    return next(verdict for verdict in answer["verdicts"] if verdict["label"].startswith(name))


class InsideKernels(CommandTest):
    def trace(self, *arguments, **how):
        self.done = self.headroom(
            "run", "--output", "answer.json", "--trace", "trace.json", *arguments, **how
        )
        return json.loads((self.folder / "answer.json").read_text())

    def test_a_native_programs_kernels_are_judged_in_one_run_at_their_lines(self):
        answer = self.trace("--", PROGRAM)
        product = verdict_on(answer, "cublasSgemm")
        self.assertEqual((product["verdict"], product["flops"]), ("at-limit", 2 * 2048 * 1024 * 4096))
        findings = {finding["id"]: finding for finding in answer["findings"]}
        self.assertTrue(findings["tensor-cores-idle"]["saving_measured"])
        source = (SOURCE / "tests/trace/programs/inside_kernels.cu").read_text()
        self.assertEqual(findings["tensor-cores-idle"]["source"]["line"], line_of(source, "cublasSgemm("))
        self.assertEqual(self.document("explain", "trace.json")["findings"], answer["findings"])
        if any("only root" in note for note in answer["notes"]):
            self.skipTest("the driver denies the counters")
        self.assertEqual(verdict_on(answer, "copy_wide")["verdict"], "at-limit")
        self.assertAlmostEqual(verdict_on(answer, "copy_wide")["bytes"] / 2**30, 1, delta=0.05)
        self.assertEqual(findings["uncoalesced"]["source"]["line"], line_of(source, "transpose_naively<<<"))
        self.assertGreater(answer["run"]["judged_share"], 0.95)

    def test_without_counters_the_rest_stands_and_the_answer_says_what_is_missing(self):
        answer = self.trace("--no-counters", "--", PROGRAM)
        self.assertEqual(verdict_on(answer, "cublasSgemm")["verdict"], "at-limit")
        self.assertEqual(verdict_on(answer, "copy_wide")["verdict"], "unknown")
        self.assertIn("No counters were sampled: --no-counters turned them off.", answer["notes"])

    @unittest.skipUnless(importlib.util.find_spec("torch"), "needs PyTorch")
    def test_pytorch_yields_its_operators_and_lines_and_then_runs_its_own_profiler(self):
        (self.folder / "train.py").write_text(TRAINING)
        (self.folder / "sitecustomize.py").write_text("import sys; sys.marker = 'theirs'")
        answer = self.trace("--", sys.executable, "train.py", env={"PYTHONPATH": str(self.folder)})
        self.assertRegex(self.done.stdout, r"^True\n\S+ theirs None\n$")
        self.assertTrue(self.done.stderr.startswith("\nA step takes"), self.done.stderr)
        top = answer["findings"][0]
        self.assertEqual(
            (top["id"], top["source"]["line"]), ("tensor-cores-idle", line_of(TRAINING, "output = "))
        )
        self.assertGreater(answer["run"]["judged_share"], 0.95)
        self.assertGreater(answer["run"]["before_steps_seconds"], 100 * answer["run"]["step_seconds"])
        self.assertTrue(any("gave way" in note for note in answer["notes"]))


if __name__ == "__main__":
    main_needing_gpu()

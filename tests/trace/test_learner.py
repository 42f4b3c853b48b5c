"""The script that the CUDA collector runs inside a traced Python program. None of this needs a GPU."""

import importlib.util
import json
import subprocess
import sys
import unittest

from command import SOURCE, CommandTest

SCRIPT = str(SOURCE / "src/machine/collectors/injected/cuda/learner.py")
PRELUDE = f"""\
import os, signal, sys; names, told = {{}}, []
exec(compile(open({SCRIPT!r}).read(), "<ours>", "exec"), names)
learner = names["Learner"](told.append); toggle = lambda: learner.toggle("operators.json", "lines.json")
"""


class Learner(CommandTest):
    def python(self, program):
        (self.folder / "program.py").write_text(PRELUDE + program)
        done = subprocess.run([sys.executable, "program.py"], cwd=self.folder, capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def events(self, name):
        return [event["name"] for event in json.loads((self.folder / name).read_text())["traceEvents"]]

    def test_lines_of_the_users_code_are_recorded_and_the_librarys_are_not(self):
        program = (
            "import json\ndef step():\n    json.dumps(1)\n    return 2\ntoggle()\nx = step() + 1\ntoggle()\n"
        )
        self.assertEqual(self.python(program + "print(told, sys.gettrace())"), "[0, 1, 2, 3] None\n")
        places = [name.split("program.py")[1] for name in self.events("lines.json")]
        start = places.index("(9): <module>")
        self.assertEqual(places[start + 2 : start + 5], ["(6): step", "(7): step", "(9): <module>"])

    def test_a_debuggers_trace_function_is_left_in_place(self):
        program = "theirs = lambda *_: None\nsys.settrace(theirs)\ntoggle()\ntoggle()\n"
        self.assertEqual(self.python(program + "print(sys.gettrace() is theirs)"), "True\n")

    def test_a_window_ends_at_exit_and_before_a_fork(self):
        self.python("toggle()\n")
        self.assertTrue(self.events("lines.json"))
        program = "toggle()\nif os.fork() == 0:\n    print(told, sys.gettrace())\nelse:\n    os.wait()\n"
        self.assertEqual(self.python(program), "[0, 1, 2, 3] None\n")

    def test_its_own_failure_is_kept_from_the_program_but_a_signal_handlers_is_not(self):
        self.assertEqual(
            self.python('learner.toggle("", "absent/x")\nprint(toggle(), told)'), "False [0, 1, 2, 3]\n"
        )
        program = "def handler(*_):\n    raise TimeoutError\nsignal.signal(signal.SIGUSR1, handler)\n"
        program += "try:\n    learner.attempt(signal.raise_signal, signal.SIGUSR1)\n"
        program += "except TimeoutError:\n    print('caught')"
        self.assertEqual(self.python(program), "caught\n")

    @unittest.skipUnless(importlib.util.find_spec("torch"), "needs PyTorch")
    def test_operators_are_recorded_until_the_programs_own_profiler_starts(self):
        program = "import torch\ntoggle()\ntorch.ones(2).sum()\n"
        program += (
            "with torch.autograd.profiler.profile(use_kineto=True) as theirs:\n    torch.ones(2).cos()\n"
        )
        self.assertIn("aten::cos", self.python(program + "print([e.name for e in theirs.function_events])"))
        self.assertIn("aten::sum", self.events("operators.json"))
        self.assertNotIn("aten::cos", self.events("operators.json"))


if __name__ == "__main__":
    unittest.main()

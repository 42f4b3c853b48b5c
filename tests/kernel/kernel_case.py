"""What the tests of `headroom kernel` share."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from command import HEADROOM, SOURCE, CommandTest

EXAMPLES = SOURCE / "examples" / "kernels"
COUNTS = any(Path(HEADROOM).parents[1].glob("lib*/**/headroom-oclgrind"))


def opencl(parameters, body):
    return f"kernel void k({parameters}) {{\n  const int i = get_global_id(0);\n  {body}\n}}\n"


class KernelTest(CommandTest):
    # The device's rates of arithmetic take seconds to measure, so all tests of a file share them.
    cache = tempfile.TemporaryDirectory()

    def setUp(self):
        super().setUp()
        self.env["XDG_CACHE_HOME"] = self.cache.name

    def write(self, code, name="k.cl"):
        (self.folder / name).write_bytes(code.encode())
        return name

    def quick(self, code, *flags, n=4096, **options):
        """The answer at one small size, in one shape."""
        return self.document("kernel", self.write(code), "--n", n, "--no-search", *flags, **options)

    def finding_ids(self, answer):
        return [finding["id"] for finding in answer["findings"] + answer["verdicts"][0]["findings"]]


def main_needing_opencl():
    """Some of these kernels crash or never end, so they run only where OpenCL is the CPU alone."""
    listed = subprocess.run([HEADROOM, "devices", "--json"], capture_output=True, text=True).stdout
    kinds = {device["kind"] for device in json.loads(listed)["devices"] if device["id"].startswith("opencl")}
    if kinds != {"cpu"}:
        print("skipped: OpenCL must have a CPU device and no other")
        sys.exit(77)
    unittest.main()

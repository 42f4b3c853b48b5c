"""Each way of installing gives a Headroom that works outside the source and build trees."""

import json
import os
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from command import SOURCE, CommandTest

BUILD = Path(os.environ["HEADROOM_BUILD"])
BASE_SYSTEM = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so")
CONTENTS = [
    "include/headroom/verdict.hpp",
    "lib*/**/libheadroom.so",
    "lib*/**/headroom/libheadroom_trace_opencl.so",
    "share/man/man1/headroom.1",
    "share/bash-completion/completions/headroom",
    "share/zsh/site-functions/_headroom",
    "share/doc/headroom/copyright",
]


class InstallRoutes(CommandTest):
    def call(self, *command):
        env = {**self.env, "LD_LIBRARY_PATH": ""}
        done = subprocess.run(command, cwd=self.folder, env=env, input="", capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def package(self, generator, pattern):
        self.call(os.environ["CPACK"], "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", "made")
        (package,) = self.folder.glob(f"made/{pattern}")
        return package

    def libraries_of(self, binary):
        return dict(re.findall(r"(\S+) => (.*?)(?: \(0x\w+\))?$", self.call("ldd", binary), re.MULTILINE))

    def check(self, prefix):
        for pattern in CONTENTS:
            self.assertTrue(list(prefix.glob(pattern)), pattern)
        for pattern in "libheadroom_trace_*.so", "headroom-oclgrind":
            for helper in BUILD.glob(f"lib*/**/{pattern}"):
                self.assertTrue(list(prefix.rglob(helper.name)), helper.name)
        headroom = prefix / "bin/headroom"
        for binary in headroom, *prefix.rglob("libheadroom.so"):
            self.assertNotIn(str(BUILD), self.call("readelf", "--dynamic", binary))

        quick = ["--only", "memory.copy", "--size", "64KiB", "--output", "profile.json"]
        self.call(headroom, "measure", "--device", "cpu", "--device", "opencl:0", *quick)
        question = ["--device", "RTX 3080", "--op", "copy", "--size", "1GB", "--time", "20ms"]
        self.assertIn("100 GB/s", self.call(headroom, "explain", *question))

        run = [headroom, "run", "--profile", "profile.json"]
        program = shutil.copy(SOURCE / "tests/trace/opencl_program.py", self.folder)
        self.call(*run, "--output", "run.json", "--", sys.executable, program, "writes")
        groups = json.loads((self.folder / "run.json").read_text())["run"]["groups"]
        self.assertEqual([group["count"] for group in groups], [5])
        self.assertIn(str(prefix), self.call(*run, "--", "sh", "-c", 'readlink -f "${LD_PRELOAD##*:}"'))

        self.assertIn("memory.copy", self.call(headroom, "report", "profile.json", "run.json"))

    def test_a_plain_install(self):
        self.call(os.environ["CMAKE"], "--install", BUILD, "--prefix", self.folder / "prefix")
        self.check(self.folder / "prefix")
        self.assertEqual(list(self.folder.glob("prefix/**/libhwloc*")), [])

    def test_the_tarball_wherever_it_is_moved(self):
        self.call("tar", "xzf", self.package("TGZ", "*.tar.gz"))
        (unpacked,) = self.folder.glob("headroom-*")
        prefix = unpacked.rename(self.folder / "my tools")
        self.check(prefix)
        for binary in prefix / "bin/headroom", *prefix.rglob("libheadroom*.so"):
            for name, path in self.libraries_of(binary).items():
                self.assertTrue(BASE_SYSTEM.match(name) or path.startswith(str(prefix)), f"{name}: {path}")
        (self.folder / "link").symlink_to(prefix / "bin/headroom")
        self.assertIn("libheadroom_trace", self.call("./link", "run", "--", "printenv", "LD_PRELOAD"))

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps") and shutil.which("file"), "needs dpkg-dev and file")
    def test_the_deb(self):
        package = self.package("DEB", "*.deb")
        self.call("dpkg-deb", "--extract", package, "root")
        prefix = self.folder / "root/usr"
        self.check(prefix)
        self.assertTrue((prefix / "share/zsh/vendor-completions/_headroom").exists())
        self.assertEqual(list(prefix.rglob("libhwloc*")), [])

        depends = self.call("dpkg-deb", "--field", package, "Depends")
        self.assertNotRegex(depends, "cuda|nvidia|opencl")
        dynamic = self.call("readelf", "--dynamic", prefix / "bin/headroom")
        for library in re.findall(r"Shared library: \[(.*)\]", dynamic):
            owners = re.findall(r"^[^:]+", self.call("dpkg-query", "--search", f"*/{library}"), re.MULTILINE)
            self.assertTrue(set(owners) & set(re.split("[ ,\n]", depends)), f"{library} in {depends}")


if __name__ == "__main__":
    unittest.main()

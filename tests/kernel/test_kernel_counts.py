"""What Oclgrind counts of OpenCL kernels, how the counts plan a launch, and what happens without them."""

import json
import shutil
import subprocess
import unittest
from pathlib import Path

from command import HEADROOM
from kernel_case import COUNTS, KernelTest, main_needing_opencl, opencl

TWO = "global float* a, global float* b"
PRODUCT = opencl(
    f"{TWO}, global float* c, int M, int N, int K",
    """const int j = get_global_id(1);
  if (i >= N || j >= M) return;
  float sum = 0;
  for (int k = 0; k < K; ++k) sum += a[j * K + k] * b[k * N + i];
  c[j * N + i] = sum;""",
)


def total(answer, key, **like):
    lines = answer["kernel"]["counts"]["lines"]
    if not like:
        return sum(line.get(key, 0) for line in lines)
    accesses = [access for line in lines for access in line.get("accesses", [])]
    return sum(access[key] for access in accesses if like.items() <= access.items())


@unittest.skipUnless(COUNTS, "needs Oclgrind")
class Counts(KernelTest):
    def test_a_comparison_reads_its_input(self):
        code = opencl("global uchar* a, global uchar* b, uchar level", "b[i] = a[i] > level ? 255 : 0;")
        answer = self.quick(code, n=2**20)
        self.assertEqual(answer["verdicts"][0]["bytes"], 2 * 2**20)
        self.assertIn("scaled by a law", " ".join(answer["notes"]))

    def test_each_given_side_sets_the_bytes_and_the_arithmetic(self):
        sides = ["--arg", "M=96", "--arg", "N=160", "--arg", "K=400", "--no-search"]
        (verdict,) = self.document("kernel", self.write(PRODUCT), *sides)["verdicts"]
        self.assertEqual(verdict["bytes"], 4 * (96 * 400 + 400 * 160 + 96 * 160))
        self.assertEqual(verdict["flops"], 2 * 96 * 160 * 400)

    def test_a_warp_meets_again_after_a_loop_of_unequal_lengths(self):
        body = "float x = a[i * 8];\n for (int k = 0; k < i % 4; ++k) x = sqrt(x);\n b[i] = x;"
        answer = self.quick(opencl(TWO, body))
        self.assertEqual(total(answer, "requests", array="b"), 4096 / 32)
        self.assertEqual(total(answer, "sectors", array="a"), 4096)
        self.assertEqual(total(answer, "divergent"), 3 * 4096 / 32)

    def test_a_tile_for_each_block_and_its_local_memory_are_found(self):
        body = """const int x = get_local_id(0), y = get_local_id(1);
  const int corner = get_group_id(1) * 32 * n + get_group_id(0) * 32;
  for (int k = 0; k < 4; ++k) {
    const int row = y + k / 2 * 16, column = x + k % 2 * 16;
    tile[row * 32 + column] = a[corner + row * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    b[corner + row * n + column] = tile[row * 32 + (column ^ 1)];
  }"""
        answer = self.quick(opencl(f"{TWO}, local float* tile, int n", body), n=256)
        self.assertEqual(answer["verdicts"][0]["bytes"], 8 * 256 * 256)
        self.assertIn("8x8 blocks of 16x16", answer["kernel"]["launch"])
        self.assertEqual(answer["kernel"]["arguments"][2]["value"], "1024")

    def test_a_block_that_overruns_local_memory_is_replaced(self):
        body = "local float t[64]; t[get_local_id(0)] = a[i]; barrier(CLK_LOCAL_MEM_FENCE); b[i] = t[i % 7];"
        self.assertIn("blocks of 64", self.quick(opencl(TWO, body))["kernel"]["launch"])

    def test_a_kernel_that_clears_its_flags_is_counted_as_it_is_timed(self):
        code = opencl("global int* flags, global int* out", "if (flags[i]) { flags[i] = 0; out[i] = 1; }")
        answer = self.quick(code, n=2**18)
        self.assertEqual(answer["verdicts"][0]["bytes"], 4 * 2**18)
        self.assertIn("later launches", " ".join(answer["notes"]))

    def test_a_sweep_stays_within_a_given_length(self):
        file = self.write(opencl(TWO, "b[i] = a[i];"))
        answer = self.document("kernel", file, "--arg", "a=4096", "--no-search")
        self.assertEqual(answer["verdicts"][0]["bytes"], 8 * 4096)

    def test_a_row_for_each_thread_or_block(self):
        row = "float s = 0; for (int k = {}; k < cols; k += {}) s += a[r * cols + k];"
        for start, loop, launch in [
            ("int r = i; if (r >= rows) return;", row.format(0, 1), "2 blocks"),
            ("int r = get_group_id(0);", row.format("get_local_id(0)", 256), "512 blocks"),
        ]:
            with self.subTest(launch):
                body = f"{start} {loop} if (s < 0) b[r] = s;"
                answer = self.quick(opencl(f"{TWO}, int rows, int cols", body), "--arg", "rows=512", n=2**19)
                self.assertIn(launch, answer["kernel"]["launch"])
                self.assertEqual(answer["verdicts"][0]["bytes"], 4 * 2**19)

    def test_every_kernel_is_judged_with_the_arguments_that_it_has(self):
        code = "#define COPY(name, T) kernel void name(global T* a, global T* b) "
        code += "{ b[get_global_id(0)] = a[get_global_id(0)]; }\nCOPY(bytes, char)\n"
        code += opencl(f"{TWO}, int apart", "b[i] = a[i] + a[i + apart];")
        verdicts = self.quick(code, "--arg", "apart=48")["verdicts"]
        self.assertEqual({v["label"]: v["bytes"] for v in verdicts}, {"bytes": 8192, "k": 4 * (8192 + 48)})


class WithoutOclgrind(KernelTest):
    def test_trial_runs_take_over_and_say_so(self):
        alone = self.folder / "bin" / "headroom"
        alone.parent.mkdir()
        try:
            alone.hardlink_to(Path(HEADROOM))
        except (AttributeError, OSError):
            shutil.copy(HEADROOM, alone)
        for parameters, body, flags, moved in [
            (f"{TWO}, int n", "if (i < n) b[i] += a[i];", ["--n", "4096"], 12 * 4096),
            (
                f"{TWO}, int reps",
                "for (int k = 0; k < reps; ++k) b[i * reps + k] = a[i * reps + k];",
                ["--n", "4096"],
                8 * 4096,
            ),
            ("global float4* a, global float* b", "b[i] = a[i].y;", ["--n", "4096"], 8 * 4096),
            (
                f"{TWO}, int w, int h",
                "int j = get_global_id(1); if (i < w && j < h) b[j * w + i] = a[i * h + j];",
                ["--arg", "w=100", "--arg", "h=300"],
                8 * 30000,
            ),
        ]:
            with self.subTest(body):
                command = [
                    alone,
                    "kernel",
                    self.write(opencl(parameters, body)),
                    *flags,
                    "--no-search",
                    "--json",
                ]
                answer = json.loads(subprocess.check_output(command, cwd=self.folder, env=self.env))
                self.assertEqual(answer["verdicts"][0]["bytes"], moved)
                self.assertIn("trial runs", " ".join(answer["notes"]))


if __name__ == "__main__":
    main_needing_opencl()

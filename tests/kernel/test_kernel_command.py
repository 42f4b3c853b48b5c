"""`headroom kernel` on OpenCL: its output, its flags and its refusals."""

from kernel_case import EXAMPLES, KernelTest, main_needing_opencl, opencl

ADD = EXAMPLES / "add.cl"


class Examples(KernelTest):
    def test_add_is_swept_warm_and_cold_beside_the_tuned_kernel(self):
        answer = self.document("kernel", ADD)
        sweep = answer["kernel"]["sweep"]
        self.assertLessEqual(sweep[0]["elements"], 4096)
        self.assertGreaterEqual(sweep[-1]["elements"], 2**24)
        for point in sweep:
            self.assertEqual(point["bytes"], 12 * point["elements"])
            self.assertGreater(min(point["warm_seconds"], point["cold_seconds"], point["tuned_seconds"]), 0)
        (verdict,) = answer["verdicts"]
        self.assertEqual(
            (verdict["bytes"], verdict["seconds"]), (sweep[-1]["bytes"], sweep[-1]["warm_seconds"])
        )
        self.assertEqual(verdict["expected_seconds"]["basis"], "measured")
        shapes = answer["kernel"]["shapes"]
        self.assertGreater(len(shapes), 2)
        self.assertEqual([shape.get("problem") for shape in shapes], [None] * len(shapes))
        self.assertEqual(sum(shape.get("best", False) for shape in shapes), 1)

    def test_the_text_says_what_was_assumed(self):
        printed = self.headroom("kernel", ADD, "--n", "8192", "--no-search").stdout
        self.assertIn("98.3 kB", printed)
        self.assertRegex(printed, r"a +\[n\] +read")
        self.assertRegex(printed, r"c +\[n\] +written")
        self.assertRegex(printed, r"n += n +the element count")
        self.assertIn("32 blocks of 256", printed)

    def test_fill_takes_its_sides_from_the_arguments(self):
        flags = ["--arg", "width=1040", "--arg", "height=30", "--no-search"]
        answer = self.document("kernel", EXAMPLES / "fill.cl", *flags)
        self.assertEqual(answer["verdicts"][0]["bytes"], 1040 * 30 * 4)
        self.assertIn("65x2 blocks of 16x16", answer["kernel"]["launch"])

    def test_scale_is_swept_over_its_work_items(self):
        for flags in ([], ["--arg", "reps=n/items", "--items", "1024"]):
            answer = self.document("kernel", EXAMPLES / "scale.cl", "--n", "2^16", *flags)
            self.assertEqual(answer["verdicts"][0]["bytes"], 8 * 2**16)
            self.assertEqual(answer["kernel"]["arguments"][3]["value"], "n/items")
            timed = {shape["items"] for shape in answer["kernel"]["shapes"] if shape["seconds"]}
            self.assertLessEqual({2**16, 2**12}, timed)
            self.assertNotIn("wrong-output", self.finding_ids(answer))


class Flags(KernelTest):
    def test_macros_headers_name_and_bytes(self):
        (self.folder / "headers").mkdir()
        self.write("typedef REAL real;\n", "beside.h")
        self.write("#define STEP 3\n", "headers/step.h")
        code = '#include "beside.h"\n#include "step.h"\nkernel void other() {}\n'
        code += opencl("global real* p, int n", "if (i < n) p[i] += STEP;")
        flags = ["--name", "k", "-D", "REAL=double", "-I", "headers"]
        self.assertEqual(self.quick(code, *flags)["verdicts"][0]["bytes"], 16 * 4096)
        self.assertEqual(self.quick(code, *flags, "--bytes", "3*n")["verdicts"][0]["bytes"], 3 * 4096)

    def test_flops_put_it_on_the_roofline(self):
        answer = self.document("kernel", ADD, "--n", "4096", "--flops", "2*n", "--no-search")
        self.assertEqual(answer["verdicts"][0]["flops"], 8192)

    def test_a_gate_fails_a_slow_kernel(self):
        body = "float x = p[i]; for (int k = 0; k < 3000; ++k) x = sqrt(x + 1); p[i] += x;"
        file = self.write(opencl("global float* p", body))
        self.headroom("kernel", file, "--n", "2^15", "--no-search", "--fail-on-headroom", status=1)

    def test_a_pasted_file_with_printf_still_gives_clean_json(self):
        code = "\ufeff" + opencl("global\u00a0int* p", 'if (i == 0) printf("hello\\n");\r\n p[i] = i;')
        self.assertEqual(self.quick(code)["verdicts"][0]["bytes"], 4 * 4096)

    def test_refusals_name_the_cause(self):
        two = self.write("kernel void first() {}\nkernel void second() {}", "two.cl")
        image = self.write("kernel void k(read_only image2d_t picture) {}", "image.cl")
        broken = self.write("kernel void k(global float* p) {\n  p[0] = missing;\n}", "broken.cl")
        for arguments, cause in [
            (["absent.cl"], "absent.cl"),
            ([self.write("", "empty.cl")], "no __global__ or __kernel"),
            ([self.write("", "notes.txt")], ".cu or .cl"),
            ([two, "--name", "third"], "first, second"),
            ([two, "--arg", "m=1"], "no kernel in two.cl has that parameter"),
            ([broken], "broken.cl:2:"),
            ([broken], "-D missing=VALUE"),
            ([self.write('#include "far/away.h"', "lost.cl")], "far/away.h with -I"),
            ([image], "picture"),
            ([ADD, "--arg", "m=1"], "it has a, b, c, n"),
            ([ADD, "--arg", "n=size/2"], "size"),
            ([ADD, "--arg", "n=5", "--n", "6"], "also given as 6"),
            ([ADD, "--n", "0"], "zero"),
            ([ADD, "--n", "1e15"], "do not fit"),
            ([ADD, "--block", "1e6"], "too large"),
            ([ADD, "--fill", "a=noise"], "shuffled"),
            ([ADD, "--flops", "n", "--dtype", "fp46"], "choose from fp64"),
            ([ADD, "--device", "opencl:99"], "no device"),
            ([EXAMPLES / "add.cu", "--device", "cpu"], "needs a CUDA device"),
        ]:
            with self.subTest(cause):
                self.assertIn(cause, self.refusal("kernel", *arguments))


if __name__ == "__main__":
    main_needing_opencl()

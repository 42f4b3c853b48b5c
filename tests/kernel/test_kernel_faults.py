"""Kernels that write too far or too little, depend on their block, crash, or never end."""

from kernel_case import EXAMPLES, KernelTest, main_needing_opencl, opencl

REDUCTION = """
  const int t = get_local_id(0);
  part[t] = i < n ? a[i] : 0;
  for (int step = SIZE / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < step && t + step < get_local_size(0)) part[t] += part[t + step];
  }
  if (t == 0) sums[get_group_id(0)] = part[0];
"""


class Faults(KernelTest):
    def assert_untimed(self, answer, cause):
        (verdict,) = answer["verdicts"]
        self.assertEqual((verdict["verdict"], verdict["seconds"]), ("unknown", None))
        self.assertEqual(verdict["findings"][0]["id"], "wrong-output")
        self.assertIn(cause, verdict["findings"][0]["message"])

    def wrong_blocks(self, code, *flags):
        answer = self.document("kernel", self.write(code), "--n", "2^16", *flags)
        wrong = [shape for shape in answer["kernel"]["shapes"] if "problem" in shape]
        findings = answer["verdicts"][0]["findings"]
        self.assertNotIn("shown", [each["certainty"] for each in findings if each["id"] == "wrong-output"])
        self.assertFalse(any(shape["seconds"] or shape.get("best") for shape in wrong))
        self.assertGreater(answer["verdicts"][0]["seconds"], 0)
        return {shape["block"] for shape in wrong}

    def test_a_write_outside_a_known_length_is_wrong_output(self):
        for body, cause in [
            ("if (i <= n) p[i] = 1;", "past the end of p"),
            ("if (i < n) p[i + n] = 1;", "past the end of p"),
            ("if (i < n) p[i - 1] = 1;", "before the start of p"),
        ]:
            with self.subTest(body):
                code = opencl("global float* p, int n", body)
                self.assert_untimed(self.quick(code, "--arg", "p=n", status=3), cause)

    def test_a_length_that_was_not_given_follows_the_kernel(self):
        answer = self.quick(opencl("global float* p, int n", "if (i < n) p[i + 1] = 1;"))
        self.assertEqual(answer["verdicts"][0]["bytes"], 4 * 4096)
        self.assertNotIn("wrong-output", self.finding_ids(answer))

    def test_one_element_too_many_is_a_possible_fault(self):
        answer = self.quick(opencl("global float* p, int n", "if (i <= n) p[i] = 1;"))
        (finding,) = [each for each in answer["findings"] if each["id"] == "wrong-output"]
        self.assertEqual(finding["certainty"], "possible")

    def test_a_guess_that_does_not_suit_is_unknown_and_names_the_flag(self):
        for parameters, body, flag in [
            ("global float* p, int n", "p[i] = 1;", "multiples of 256"),
            ("global float* p, int n, int back", "if (i < n) p[i - back] = 1;", "back with --arg"),
            ("global float* p, int n, int mode", "if (i < n && mode == 7) p[i] = 1;", "mode with --arg"),
        ]:
            with self.subTest(body):
                answer = self.quick(opencl(parameters, body), n=1000)
                (verdict,) = answer["verdicts"]
                self.assertEqual((verdict["verdict"], verdict["seconds"]), ("unknown", None))
                self.assertIn(flag, verdict["findings"][0]["fix"])
                self.assertNotIn("wrong-output", self.finding_ids(answer))

    def test_a_grid_that_is_too_small_is_not_called_fast(self):
        answer = self.document("kernel", EXAMPLES / "add.cl", "--n", "2^20", "--grid", "64", status=3)
        self.assert_untimed(answer, "unwritten")

    def test_a_block_size_in_the_source_rules_out_other_blocks(self):
        code = opencl(
            "global float* p, int n", "int j = get_group_id(0) * 256 + get_local_id(0); if (j < n) p[j] = j;"
        )
        self.assertEqual(self.wrong_blocks(code), {"16", "64", "1024"})

    def test_a_result_for_each_block_is_compared_by_its_total(self):
        code = opencl("global const float* a, global float* sums, local float* part, int n", REDUCTION)
        self.assertEqual(self.wrong_blocks(code, "-D", "SIZE=1024"), set())
        self.assertEqual(self.wrong_blocks(code, "-D", "SIZE=256"), {"1024"})

    def test_a_shape_that_crashes_does_not_cost_the_verdict(self):
        code = opencl("global float* p", "p[get_local_size(0) > 256 ? 1L << 45 : i] = 1;")
        self.assertEqual(self.wrong_blocks(code), {"1024"})

    def test_a_crash_is_reported(self):
        done = self.headroom(
            "kernel", self.write(opencl("global float* p", "p[i + (1L << 45)] = 1;")), status=3
        )
        self.assertIn("the kernel crashed", done.stderr)

    def test_a_crash_costs_only_one_of_several_kernels(self):
        crashes = "kernel void bad(global float* p) { p[get_global_id(0) + (1L << 45)] = 1; }\n"
        answer = self.quick(crashes + opencl("global float* p", "p[i] = 1;"))
        verdicts = {verdict["label"]: verdict for verdict in answer["verdicts"]}
        self.assertIn("the kernel crashed", verdicts["bad"]["findings"][0]["message"])
        self.assertEqual(verdicts["k"]["bytes"], 4 * 4096)

    def test_an_endless_kernel_is_stopped(self):
        file = self.write(opencl("volatile global int* p", "while (p[i] >= 0) {}"))
        done = self.headroom("kernel", file, "--time-limit", "1", status=3)
        self.assertIn("time limit of 1", done.stderr)


if __name__ == "__main__":
    main_needing_opencl()

"""The bytes that are counted, for kernels of the usual shapes."""

from kernel_case import KernelTest, main_needing_opencl, opencl

N = 4096
TWO = "global float* a, global float* b"
PLANE = "const int j = get_global_id(1);"

# Parameters, body, flags, and the bytes that move at N elements.
CASES = {
    "in place": ("global int* p, int n", "if (i < n) p[i] += 1;", [], 8 * N),
    "unused and not const": (f"{TWO}, global float* c, uint len", "if (i < len) c[i] = a[i];", [], 8 * N),
    "a lone integer that is no count": ("global uchar* p, int value", "p[i] = value;", [], N),
    "the count comes second": (f"{TWO}, int times, long m", "if (i < m) b[i] += times * a[i];", [], 12 * N),
    "vectors": ("global const double2* a, global double2* b", "b[i] = a[i];", [], 32 * N),
    "four for each thread": (f"{TWO}, int n", "if (i < n / 4) vstore4(vload4(i, a), i, b);", [], 8 * N),
    "four for each, unguarded": (TWO, "vstore4(vload4(i, a), i, b);", [], 8 * N),
    "a stride": (f"{TWO}, int step, int n", "if (i < n) b[i] = a[i * step];", ["--arg", "step=8"], 8 * N),
    "one field": ("global float4* a, global float* b", "b[i] = a[i].y;", [], 8 * N),
    "a stencil": (f"{TWO}, int n", "if (i > 0 && i < n - 1) b[i] = a[i - 1] + a[i + 1];", [], 8 * N - 8),
    "a clamp in place": ("global float* p", "p[i] = fmax(p[i], 0.0f);", [], 8 * N),
    "a grid-stride loop": (
        f"{TWO}, int n",
        "for (int j = i; j < n; j += get_global_size(0)) b[j] = a[j];",
        [],
        8 * N,
    ),
    "an atomic sum": (
        "global int* a, global int* sum, int n",
        "if (i < n) atomic_add(sum, a[i]);",
        [],
        4 * N + 8,
    ),
    "a gather": (f"{TWO}, global int* at", "b[i] = a[at[i]];", ["--fill", "at=shuffled"], 12 * N),
    "a transpose": (
        f"{TWO}, int rows, int cols",
        f"{PLANE} if (i < rows && j < cols) b[j * rows + i] = a[i * cols + j];",
        [],
        8 * N,
    ),
}


class Traffic(KernelTest):
    def test_usual_kernels(self):
        for name, (parameters, body, flags, moved) in CASES.items():
            with self.subTest(name):
                answer = self.quick(opencl(parameters, body), *flags)
                self.assertEqual(answer["verdicts"][0]["bytes"], moved, answer["kernel"]["arguments"])
                self.assertNotIn("wrong-output", self.finding_ids(answer))

    def test_x_may_run_down_the_rows(self):
        code = opencl("global int* p, int h, int w", f"{PLANE} if (i < h && j < w) p[i * w + j] = 1;")
        self.assertIn("1x16 blocks", self.quick(code, "--arg", "w=256")["kernel"]["launch"])

    def test_a_lone_integer_in_two_dimensions_is_a_matrixs_side(self):
        body = f"{PLANE} float s = 0; for (int k = 0; k < N; ++k) s += a[j * N + k] * b[k * N + i];"
        body += "c[j * N + i] = s;"
        answer = self.quick(opencl(f"{TWO}, global float* c, int N", body), n=96)
        self.assertEqual(answer["verdicts"][0]["bytes"], 12 * 96 * 96)

    def test_a_size_in_the_source_ends_the_sweep(self):
        file = self.write(opencl("global float* p", "if (i < 20000) p[i] = 2;"))
        answer = self.document("kernel", file, "--no-search")
        self.assertLessEqual(answer["verdicts"][0]["bytes"], 4 * 20000)
        self.assertIn("--n", " ".join(answer["notes"]))


if __name__ == "__main__":
    main_needing_opencl()

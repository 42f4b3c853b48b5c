"""`headroom kernel` on a CUDA device."""

from command import main_needing_gpu
from kernel_case import EXAMPLES, KernelTest

INDEX = "const int i = blockIdx.x * blockDim.x + threadIdx.x;"

SUM = f"""
template <class T>
__global__ void sum(const T* __restrict__ in, T* total, size_t n) {{
  extern __shared__ T part[];
  {INDEX}
  T own = 0;
  for (size_t j = i; j < n; j += gridDim.x * blockDim.x) own += in[j];
  part[threadIdx.x] = own;
  for (int step = blockDim.x / 2; step > 0; step /= 2) {{
    __syncthreads();
    if (threadIdx.x < step) part[threadIdx.x] += part[threadIdx.x + step];
  }}
  if (threadIdx.x == 0) atomicAdd(total, part[0]);
}}
"""


class Cuda(KernelTest):
    def test_add_is_latency_bound_when_small(self):
        (verdict,) = self.document("kernel", EXAMPLES / "add.cu", "--n", "8192")["verdicts"]
        self.assertEqual((verdict["verdict"], verdict["bytes"]), ("latency-bound", 98304))

    def test_fill_is_right_in_every_shape(self):
        answer = self.document("kernel", EXAMPLES / "fill.cu")
        self.assertEqual(answer["kernel"]["shapes"][0]["block"], "16x16")
        self.assertEqual(answer["verdicts"][0]["bytes"], 4 * answer["kernel"]["sweep"][-1]["elements"])
        self.assertNotIn("wrong-output", self.finding_ids(answer))

    def test_an_atomic_sum_of_floats_may_round_differently(self):
        answer = self.document("kernel", self.write(SUM, "sum.cu"), "--n", "2^22")
        self.assertEqual(answer["verdicts"][0]["bytes"], 4 * 2**22 + 8)
        self.assertGreater(len({shape["items"] for shape in answer["kernel"]["shapes"]}), 3)
        self.assertNotIn("wrong-output", self.finding_ids(answer))

    def test_a_missing_bounds_check_needs_whole_blocks(self):
        file = self.write(f"__global__ void k(float* p, int n) {{ {INDEX} p[i] = 1; }}", "k.cu")
        self.assertIn("multiples of 256", self.headroom("kernel", file, "--n", "1000").stdout)

    def judged(self, body, *flags, parameters="const float* a, float* b, int n", **options):
        file = self.write(
            f"__global__ void k({parameters}) {{\n{INDEX} if (i >= n) return;\n{body}\n}}", "k.cu"
        )
        return self.document("kernel", file, "--n", "2^20", "--no-search", *flags, **options)

    def test_counts_hold_where_a_warp_diverges_with_either_compiler(self):
        loops = (
            "for (int k = 0; k < 50; ++k) x = x * x + 0.1f;",
            "for (int k = 0; k < 100; ++k) x = x * 0.3f + 0.2f;",
        )
        body = f"float x = a[i]; if (i & 1) {{ {loops[0]} }} else {{ {loops[1]} }} b[i] = x;"
        for env in ({}, {"HEADROOM_NVCC": ""}):
            lines = self.judged(body, env=env)["kernel"]["counts"]["lines"]
            self.assertEqual(sum(line.get("flops", {}).get("fp32", 0) for line in lines), 150 * 2**20)
            self.assertEqual(
                sum(each["sectors"] for line in lines for each in line.get("accesses", [])), 2**18
            )

    def test_each_textbook_fault_comes_first(self):
        answer = self.document("kernel", EXAMPLES / "faults.cu", "--n", "2^24", "--no-search")
        first = {each["label"]: [one["id"] for one in each["findings"]][:1] for each in answer["verdicts"]}
        expected = {
            "copy_by_fours": [],
            "copy_by_bytes": ["narrow-access"],
            "every_eighth": ["uncoalesced"],
            "sum_on_one_address": ["atomic-contention"],
            "stray_double": ["wide-type"],
            "polynomial": [],
        }
        self.assertEqual(first, expected)

    def test_a_guess_that_overruns_shared_memory_is_never_launched(self):
        body = "__shared__ float s[60]; s[i % 64] = a[i]; __syncthreads(); b[i] = s[0];"
        self.assertEqual(self.judged(body, status=None)["verdicts"][0]["verdict"], "unknown")

    def test_ptx_that_cannot_be_instrumented_falls_back_with_a_note(self):
        answer = self.judged("if (a[i] < -1) free(malloc(n)), b[0] = (size_t)malloc(n); b[i] = 2 * a[i];")
        self.assertIn("it calls malloc", " ".join(answer["notes"]))


if __name__ == "__main__":
    main_needing_gpu()

"""The causes that `headroom kernel` finds in its counts, end to end on a CPU."""

import json

import jsonschema
from command import SOURCE
from kernel_case import KernelTest, main_needing_opencl

TWO_FAULTS = """kernel void total(global const int* a, global int* sum, int n) {
  if (get_global_id(0) < n) atomic_add(sum, a[get_global_id(0)]);
}
kernel void smooth(global const float* a, global float* b, int n) {
  float sum = 0;
  for (int k = 0; k < 32; ++k) sum += a[(get_global_id(0) + k) & (n - 1)];
  if (get_global_id(0) < n) b[get_global_id(0)] = sum;
}
"""


def counted_causes(answer):
    return [
        [(found["id"], found["source"]["line"]) for found in verdict["findings"] if "source" in found][:1]
        for verdict in answer["verdicts"]
    ]


class Causes(KernelTest):
    def test_each_kernel_gets_its_cause_at_its_line_and_keeps_it_when_saved(self):
        answer = self.quick(TWO_FAULTS, n=1 << 20)
        if "counts" not in answer["kernels"][0]:
            self.skipTest("Oclgrind is not installed")
        self.assertEqual(counted_causes(answer), [[("atomic-contention", 2)], [("no-reuse", 6)]])
        self.assertNotIn("unless", " ".join(verdict["summary"] for verdict in answer["verdicts"]))
        jsonschema.validate(answer, json.loads((SOURCE / "schemas/verdicts.schema.json").read_text()))
        (self.folder / "saved.json").write_text(json.dumps(answer))
        self.assertEqual(counted_causes(self.document("explain", "saved.json")), counted_causes(answer))


if __name__ == "__main__":
    main_needing_opencl()

import os
import unittest

from command import CommandTest, main_needing_gpu


class MeasureOnCuda(CommandTest):
    def test_arrays_past_32_bit_indices(self):
        (device,) = self.document("devices", "--device", "cuda:0")["devices"]
        size = 2**34 + 4004
        if device["memory_bytes"] < 4 * size:
            self.skipTest("the GPU is too small")
        (device,) = self.document("measure", "--device", "cuda:0", "--only", "memory", "--size", size)[
            "devices"
        ]
        self.assertEqual([result["params"]["size"] for result in device["results"]], [size] * 9)

    @unittest.skipIf("NV_SANITIZER_INJECTION_PORT_BASE" in os.environ, "the sanitizer drops empty variables")
    def test_no_visible_device_is_explained(self):
        message = self.refusal("measure", "--device", "cuda:0", env={"CUDA_VISIBLE_DEVICES": ""})
        self.assertIn("CUDA_VISIBLE_DEVICES", message)


if __name__ == "__main__":
    main_needing_gpu()

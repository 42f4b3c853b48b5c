"""The traces that `run` saves, and explaining them later."""

import json
import unittest

import jsonschema
from run_test import EXAMPLE, SAMPLE, SCHEMA, RunTest, counts


class SavedTraces(RunTest):
    def test_a_saved_trace_gets_the_same_answer(self):
        first = self.trace(EXAMPLE, "needless-copy", "sick", options=["--trace", "trace.json"])
        saved = json.loads((self.folder / "trace.json").read_text())
        jsonschema.validate(saved, SCHEMA)
        self.assertTrue(any(kind.get("returns_download") for kind in saved["headroom"]["work_types"]))
        (self.folder / "reformatted.json").write_text(json.dumps(saved, indent=2, sort_keys=True))
        for name in "trace.json", "reformatted.json":
            again = self.document("explain", name, env={"OCL_ICD_VENDORS": str(self.folder / "none")})
            for part in "summary", "findings", "verdicts":
                self.assertEqual(again[part], first[part])

    def test_the_first_releases_trace_still_opens(self):
        jsonschema.validate(json.loads(SAMPLE.read_text()), SCHEMA)
        answer = self.document("explain", SAMPLE)
        self.assertEqual(counts(answer)["relax [4 x 256]"], 50)
        self.assertEqual(answer["findings"][0]["id"], "small-grid")
        self.assertIn("Where the time went", self.headroom("explain", SAMPLE).stdout)

    def test_a_trace_may_come_through_a_pipe(self):
        expected = self.document("explain", SAMPLE)
        # More than a paste may hold, and with a byte-order mark.
        padded = "\ufeff" + SAMPLE.read_text() + " " * (17 << 20)
        for arguments in ["explain"], ["explain", "-"], ["explain", "/dev/stdin"], ["report", "-"]:
            with self.subTest(arguments):
                self.assertEqual(self.document(*arguments, stdin=padded), expected)
        self.assertIn("standard input is truncated", self.refusal("explain", "-", stdin=padded[:5000]))

    def explained_on(self, name, units, *options):
        trace = json.loads(SAMPLE.read_text())
        trace["headroom"]["devices"][0].update(name=name, compute_units=units, uuid="")
        trace["headroom"]["ceilings"] = []
        return self.document("explain", "-", *options, stdin=json.dumps(trace))

    def test_another_devices_ceilings_are_not_used(self):
        own = self.document("explain", SAMPLE)
        for options in ["--device", "GTX 1080"], ["--device", "EPYC 7742"], ["--profile", self.profile]:
            with self.subTest(options):
                answer = self.document("explain", SAMPLE, *options)
                for part in "summary", "verdicts", "findings", "devices":
                    self.assertEqual(answer[part], own[part])
                self.assertIn("were not used", " ".join(answer["notes"]))
        unlisted = self.explained_on("Prototype", 300, "--device", "GTX 1080")
        self.assertEqual(unlisted["devices"][0]["name"], "Prototype")

    def test_a_device_or_a_peak_may_describe_the_traced_one(self):
        for traced, units, typed in [
            ("Orin", 8, "Jetson AGX Orin 64GB"),
            ("NVIDIA H100 80GB HBM3", 132, "H100 SXM"),
            ("Prototype", 20, "GTX 1080"),
        ]:
            with self.subTest(typed):
                answer = self.explained_on(traced, units, "--device", typed)
                self.assertIn(typed, answer["devices"][0]["name"])
        own = self.document("explain", SAMPLE)
        self.assertEqual(self.document("explain", SAMPLE, "--peak", "4.8 TB/s")["verdicts"], own["verdicts"])

    def test_a_bad_trace_is_refused_with_its_cause(self):
        whole = SAMPLE.read_text()
        for content, cause in [
            (whole[: len(whole) // 2], "truncated"),
            (whole.replace('"version":1', '"version":2'), "newer"),
            (whole.replace('"type":1', '"type":99'), "type 99"),
            (whole.replace('"ts":', '"ts":-', 1), "ts"),
            (whole.replace('"device":0', '"device":4'), "device"),
            ('{"traceEvents":[{"ph":"X","cat":"kernel","pid":"GPU 0","ts":1,"dur":1}]}', "another tool"),
            ('{"traceEvents":[],"headroom":' + "[" * 100000, "nested"),
        ]:
            with self.subTest(cause):
                (self.folder / "bad.json").write_text(content)
                self.assertIn(cause, self.refusal("explain", "bad.json"))


if __name__ == "__main__":
    unittest.main()

"""Other profilers' files, as people bring them: packed, piped, cut off, empty or too large."""

import gzip
import json
import sqlite3
import subprocess
import unittest
from contextlib import closing

from command import HEADROOM, SOURCE, CommandTest

SAMPLES = SOURCE / "tests/readers/samples"
TRACE = (SAMPLES / "pytorch.json").read_bytes()


class TraceFiles(CommandTest):
    def write(self, name, content):
        (self.folder / name).write_bytes(content)
        return name

    def export(self, name="report.sqlite", more=""):
        with closing(sqlite3.connect(self.folder / name)) as database:
            for table in (SAMPLES / "nsight-tables.txt").read_text().split("\n\n"):
                title, heading, *rows = table.splitlines()
                columns = heading.split("|")
                database.execute(f"CREATE TABLE {title} ({', '.join(f'[{one}] NUMERIC' for one in columns)})")
                cells = [[cell or None for cell in row.split("|")] for row in rows]
                database.executemany(f"INSERT INTO {title} VALUES ({', '.join('?' * len(columns))})", cells)
            database.executescript(more)
        return name

    def notes(self, *arguments):
        return " ".join(self.document("explain", *arguments)["notes"])

    def assert_same_answer(self, name, other):
        expected, answer = (self.document("explain", one) for one in (name, other))
        for part in "summary", "verdicts", "findings":
            self.assertEqual(answer[part], expected[part])

    def test_packing_and_formatting_change_nothing(self):
        plain = self.write("trace.json", TRACE)
        self.assertEqual(self.document("explain", plain)["devices"][0]["name"], "NVIDIA H100 80GB HBM3")
        resorted = json.dumps(json.loads(TRACE), indent=2, sort_keys=True).replace("\n", "\r\n")
        self.assert_same_answer(plain, self.write("trace.json.gz", gzip.compress(TRACE)))
        self.assert_same_answer(plain, self.write("sorted", resorted.encode("utf-8-sig")))

    def test_an_export_is_read_packed_or_piped_and_left_untouched(self):
        name = self.export("a report?#%.sqlite", "PRAGMA journal_mode = WAL")
        content = (self.folder / name).read_bytes()
        self.assert_same_answer(name, self.write("report.sqlite.gz", gzip.compress(content)))
        piped = subprocess.run([HEADROOM, "explain", "-"], input=content, capture_output=True, env=self.env)
        self.assertIn(b"NVIDIA H100", piped.stdout)
        self.assertEqual((self.folder / name).read_bytes(), content)
        self.assertEqual(len(list(self.folder.glob("*sqlite*"))), 2)

    def test_a_cut_off_file_is_judged_and_says_so(self):
        many = "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL SELECT * FROM CUPTI_ACTIVITY_KIND_KERNEL;" * 7
        export = (self.folder / self.export(more=many)).read_bytes()
        for name, content in [
            ("cut.json", TRACE[:-700]),
            ("cut.json.gz", gzip.compress(TRACE)[:-80]),
            ("cut.sqlite", export[:-4096]),
        ]:
            with self.subTest(name):
                self.assertIn("is cut off", self.notes(self.write(name, content)))

    def test_the_device_may_be_named_for_a_trace_that_names_none(self):
        old = SAMPLES / "pytorch-2021.json"
        self.assertIn("--device", self.notes(old))
        self.assertIn("T4", self.document("explain", old, "--device", "T4")["devices"][0]["name"])
        unlisted = self.write("new.json", TRACE.replace(b"H100 80GB HBM3", b"Graphics Device"))
        self.assertIn("--device", self.notes(unlisted))
        self.assertIn("were not used", self.notes(SAMPLES / "pytorch.json", "--device", "T4"))

    def test_a_nameless_amd_gpu_is_known_by_its_figures(self):
        trace = json.loads((SAMPLES / "pytorch-rocm.json").read_text())
        for name, memory, model in [
            ("", 206141652992, "MI300X"),
            ("AMD Radeon Graphics", 274542362624, "MI325X"),
            ("AMD Radeon Graphics", 2**30, "Radeon Graphics"),
        ]:
            with self.subTest(model):
                trace["deviceProperties"][0].update(
                    name=name, totalGlobalMem=memory, computeMajor=9, computeMinor=4
                )
                answer = self.document("explain", "-", stdin=json.dumps(trace))
                self.assertIn(model, answer["devices"][0]["name"])

    def test_what_cannot_be_used_is_refused_with_the_way_forward(self):
        no_work = TRACE.replace(b'"kernel"', b'"other"').replace(b'"gpu_memcpy"', b'"other"')
        start = b'{"schemaVersion": 1, "traceEvents": ['
        for name, content, advice in [
            ("host.json", no_work, "ProfilerActivity.CUDA"),
            (
                "my run.nsys-rep",
                b"NVIDIA Tegra Profiler Report 2025@1@1@1v0.\n\0",
                'nsys export --type sqlite --output "my run.sqlite" "my run.nsys-rep"',
            ),
            ("deep.json", start + b'{"a": ' + b"[" * 100000, "limit of 256 levels"),
            ("long.json", start + b'{"name": "' + b"a" * (17 << 20), "limit of 16 MiB"),
            ("wide.json.gz", gzip.compress(start) + gzip.compress(b" " * (8 << 20)) * 200, "500 times"),
            ("broken.json.gz", gzip.compress(TRACE)[:10] + b"\xff" * 100, "gzip"),
            ("stub.sqlite", b"SQLite format 3\0", "export it again"),
        ]:
            with self.subTest(name):
                self.assertIn(advice, self.refusal("explain", self.write(name, content)))
        with (self.folder / self.write("huge.json", start)).open("r+b") as sparse:
            sparse.truncate(33 << 30)
        self.assertIn("limit of 32 GiB", self.refusal("explain", "huge.json"))

    def test_a_database_without_work_is_refused(self):
        tables = ["KERNEL", "MEMCPY", "GRAPH_TRACE"]
        dropped = "".join(f"DROP TABLE CUPTI_ACTIVITY_KIND_{table};" for table in tables)
        self.assertIn("nsys profile", self.refusal("explain", self.export("host.sqlite", dropped)))
        other = self.export("other.sqlite", "DROP TABLE StringIds; CREATE VIEW StringIds AS SELECT 1 AS id")
        self.assertIn("not an export of Nsight Systems", self.refusal("explain", other))

    def test_the_printed_table_shows_where_the_time_goes(self):
        answer = self.document("explain", SOURCE / "tests/importers/samples/pytorch-table.txt")
        times = {verdict["label"]: verdict["seconds"] for verdict in answer["verdicts"]}
        self.assertEqual(len(times), 4)
        self.assertAlmostEqual(times["aten::mm, mean of 60"], 500e-6)
        for fact in "host probably sets the pace", "num_workers", "no tensor cores", "export_chrome_trace":
            self.assertIn(fact, " ".join(answer["notes"]))

    def test_a_table_sorted_by_device_time_says_nothing_of_the_hosts_pace(self):
        lines = (SOURCE / "tests/importers/samples/pytorch-table.txt").read_text().splitlines()
        printed = "\n".join([*lines[:4], lines[6], *lines[-3:], ""]).replace("ProfilerStep*", "forward")
        answer = self.document("explain", "-", stdin=printed)
        self.assertEqual([one["label"] for one in answer["verdicts"]], ["ampere_sgemm_128x64_tn, mean of 60"])
        self.assertNotIn("sets the pace", " ".join(answer["notes"]))


if __name__ == "__main__":
    unittest.main()

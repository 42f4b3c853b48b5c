"""`headroom run`, end to end on the first OpenCL device."""

import json
import shutil
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path

import jsonschema
from command import HEADROOM
from documents import trace_waits
from run_test import EXAMPLE, FIVE_WRITES, PROGRAM, SAMPLE, SCHEMA, RunTest, counts, savings


class Steps(RunTest):
    def test_the_report_comes_after_that_many_steps_and_the_program_runs_on(self):
        child = self.start("loop_until_told", "--steps", "20")
        self.assertEqual(child.stderr.readline(), "\n")
        self.assertIsNone(child.poll())
        child.communicate("")
        self.assertEqual(child.returncode, 3)
        answer = self.answer()
        self.assertIn("A step takes", answer["summary"])
        self.assertIn(answer["run"]["steps"], range(20, 26))
        self.assertGreater(answer["run"]["step_seconds"], 0.001)
        self.assertGreater(answer["run"]["before_steps_seconds"], 0)
        self.assertNotIn("partial", answer)

    def test_a_program_that_ends_sooner_is_reported_whole(self):
        answer = self.trace(*PROGRAM, "writes", options=["--steps", "50"])
        self.assertEqual(counts(answer), FIVE_WRITES)
        self.assertTrue(any("before 50 steady steps" in note for note in answer["notes"]))

    def test_options_that_cannot_go_together_are_refused_before_the_program_starts(self):
        for options in (
            ["--steps", "0"],
            ["--steps", "5", "--duration", "1s"],
            ["--counters", "--no-counters"],
        ):
            done = self.headroom("run", *options, "--", "echo", "ran", status=2)
            self.assertEqual(done.stdout, "")
            self.assertIn(options[0], done.stderr)


class Predicting(RunTest):
    def test_a_run_is_predicted_as_its_saved_trace_is(self):
        profile = json.loads(self.profile.read_text())
        profile["devices"][0]["peak_bytes_per_second"] = 50e9
        self.profile.write_text(json.dumps(profile))
        answer = self.trace(*PROGRAM, "writes", options=["--predict", "L4", "--trace", "trace.json"])
        self.assertIn("On other devices", self.done.stderr)
        (saved,) = self.document("predict", "trace.json", "--device", "L4")["predictions"]
        self.assertAlmostEqual(answer["predictions"][0]["seconds"]["typical"], saved["seconds"]["typical"], 3)


class PassingThrough(RunTest):
    def test_input_output_and_status_are_the_programs(self):
        done = self.headroom("run", "--json", "--", "sh", "-c", "cat; exit 7", stdin="typed\n", status=7)
        self.assertEqual(done.stdout, "typed\n")
        answer = json.loads(done.stderr)
        self.assertEqual((answer["run"]["exit_status"], answer["verdicts"]), (7, []))

    def test_arguments_arrive_as_typed(self):
        words = ["[a,b]", "", "--json", "-h", "--", "++", "report", "a b", "$HOME"]
        for separator in ["--"], []:
            done = self.headroom("run", *separator, "printf", "<%s>", *words)
            self.assertEqual(done.stdout, "".join(f"<{word}>" for word in words))

    def test_queue_profiling_is_invisible(self):
        alone = subprocess.run(
            [*PROGRAM, "observe"], capture_output=True, text=True, check=True, env=self.env
        )
        self.assertEqual(counts(self.trace(*PROGRAM, "observe")), {"h2d 1 KiB, pageable": 4})
        self.assertEqual(self.done.stdout, alone.stdout)

    def test_a_signal_reaches_the_program_and_the_report_is_partial(self):
        child = self.start("until_stopped")
        child.send_signal(signal.SIGTERM)
        self.assertIn("Partial", child.communicate(timeout=60)[1])
        self.assertEqual(child.returncode, 128 + signal.SIGTERM)
        self.assertEqual(counts(self.answer()), {"h2d 1 KiB, pageable": 5})

    def test_a_crash_keeps_what_was_recorded(self):
        answer = self.trace(*PROGRAM, "crash", status=128 + signal.SIGABRT)
        self.assertTrue(answer["partial"])
        self.assertEqual(counts(answer), {"h2d 1 KiB, pageable": 5})
        self.assertNotIn("Healthy", answer["summary"])

    def test_gates_apply_only_after_success(self):
        self.headroom("run", "--fail-under", "50", "--", "true", status=1)
        self.headroom("run", "--fail-under", "50", "--", "sh", "-c", "exit 5", status=5)

    def test_avoidable_time_and_an_empty_trace_fail_the_headroom_gate(self):
        self.assertIn("avoidable", self.headroom("explain", SAMPLE, "--fail-on-headroom", status=1).stderr)
        self.assertIn(
            "no GPU work", self.headroom("run", "--fail-on-headroom", "--", "true", status=1).stderr
        )

    def test_no_temporary_file_is_left(self):
        (self.folder / "tmp").mkdir()
        self.trace(*PROGRAM, "writes", env={"TMPDIR": str(self.folder / "tmp")})
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])


class Collecting(RunTest):
    def test_each_way_in_counts_every_call_once(self):
        for without in [], ["-u", "LD_PRELOAD"], ["-u", "OPENCL_LAYERS"]:
            with self.subTest(without):
                opened = self.trace("env", *without, *PROGRAM, "writes")
                self.assertEqual(counts(opened), {"h2d 1 KiB, pageable": 5})
                linked = self.trace("env", *without, EXAMPLE, "launch-bound", "cured")
                self.assertEqual(counts(linked)["relax [1 x 64]"], 50)

    def test_threads_and_child_processes(self):
        answer = self.trace("sh", "-c", '"$@" threads && "$@" writes', "sh", *PROGRAM)
        self.assertEqual(counts(answer), {"h2d 1 KiB, pageable": 205})

    def test_wait_lists_markers_and_barriers_become_waits_between_queues(self):
        first = self.trace(*PROGRAM, "waits", options=["--trace", "trace.json"])
        saved = json.loads((self.folder / "trace.json").read_text())
        jsonschema.validate(saved, SCHEMA)
        self.assertEqual(trace_waits(saved, "bytes"), [(200, 100), (201, 101), (300, 200)])
        tracks = {event["args"]["name"] for event in saved["traceEvents"] if event["name"] == "thread_name"}
        self.assertEqual(tracks, {"queue 1", "queue 2", "queue 3"})
        self.assertEqual(self.document("explain", "trace.json")["run"], first["run"])

    def test_work_on_images_is_traced(self):
        answer = self.trace(*PROGRAM, "images")
        self.assertEqual(counts(answer), {"memset 1 KiB": 1, "d2d 1 KiB": 2, "map 1 KiB": 1})

    def test_a_kernels_buffers_are_recorded_and_saved(self):
        for without in ["-u", "LD_PRELOAD"], ["-u", "OPENCL_LAYERS"]:
            first = self.trace("env", *without, *PROGRAM, "kernels", options=["--trace", "trace.json"])
            saved = json.loads((self.folder / "trace.json").read_text())
            jsonschema.validate(saved, SCHEMA)
            mebibytes = {
                kernel["name"]: (kernel["bytes"] / 2**20, kernel["most_bytes"] / 2**20)
                for kernel in saved["headroom"]["kernel_traffic"]
            }
            self.assertEqual(mebibytes, {"by_const": (3, 5), "by_flag": (5, 6), "twice": (2, 4)})
            self.assertEqual(self.document("explain", "trace.json")["verdicts"], first["verdicts"])

    def test_kernels_are_counted_and_judged(self):
        profile = json.loads(self.profile.read_text())
        profile["devices"][0].update(peak_bytes_per_second=500e9, compute_units=2)
        self.profile.write_text(json.dumps(profile))
        answer = self.trace(*PROGRAM, "streams", options=["--trace", "trace.json"])
        notes = " ".join(answer["notes"])
        if "Oclgrind is not installed" in notes or "without Oclgrind" in notes or "ran out" in notes:
            self.skipTest(notes)
        verdicts = {verdict["label"].split()[0]: verdict for verdict in answer["verdicts"]}
        array = 16 * 2**20
        for name, arrays, flops in ("copy", 2, 0), ("update", 3, array / 2), ("total", 1, array / 4):
            with self.subTest(name):
                self.assertEqual(verdicts[name]["verdict"], "headroom")
                self.assertAlmostEqual(verdicts[name]["bytes"] / array, arrays, 2)
                self.assertAlmostEqual(verdicts[name].get("flops", 0), flops, delta=flops / 100)
        self.assertRegex(notes, "The work of (gather, shrinking|shrinking, gather) was not counted")
        jsonschema.validate(json.loads((self.folder / "trace.json").read_text()), SCHEMA)
        self.assertEqual(self.document("explain", "trace.json")["verdicts"], answer["verdicts"])

    def test_a_window_leaves_out_the_rest(self):
        child = self.start("two_phases", "--duration", "1ms")
        child.communicate(timeout=60)
        self.assertIn("no GPU work between", self.answer()["summary"])
        started = time.monotonic()
        child = self.start("two_phases", "--delay", "3")
        if time.monotonic() - started >= 3:
            self.skipTest("the program took longer than the delay to start")
        time.sleep(3)
        child.communicate(timeout=60)
        self.assertEqual(counts(self.answer()), {"h2d 2 KiB, pageable": 7})

    def test_an_empty_trace_says_why(self):
        self.assertIn("Nothing to judge", self.trace("true")["summary"])
        self.assertRegex(self.trace("true")["summary"], "no call to CUDA|no CUDA collector")
        other = self.trace("true", env={"CUDA_INJECTION64_PATH": "/opt/other-profiler.so"})
        self.assertRegex(other["summary"], "another profiler|no CUDA collector")

    def test_the_collectors_are_found_after_a_move(self):
        prefix = self.folder / "moved here"
        built = Path(HEADROOM).parents[1]
        for part in [Path(HEADROOM), *built.glob("lib*/**/libheadroom_trace_*.so")]:
            (prefix / part.relative_to(built)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(part, prefix / part.relative_to(built))
        command = [prefix / "bin/headroom", *self.options(), "env", "-u", "OPENCL_LAYERS", *PROGRAM, "writes"]
        subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True, check=True)
        self.assertEqual(counts(self.answer()), {"h2d 1 KiB, pageable": 5})

    def test_without_a_profile_the_device_is_measured(self):
        answer = json.loads(self.headroom("run", "--json", "--", *PROGRAM, "writes").stderr)
        self.assertIn("transfer.h2d", {result["name"] for result in answer["devices"][0]["results"]})
        self.assertIsNotNone(answer["verdicts"][0]["expected_seconds"])


class KeepingSight(RunTest):
    def script(self, text, *options, **how):
        return self.trace("sh", "-c", text, "sh", *PROGRAM, options=options, **how)

    def test_a_background_job_is_followed_to_its_end(self):
        for text in '"$@" writes &', '(sleep 0.3; setsid "$@" writes &) & exit 0':
            with self.subTest(text):
                answer = self.script(text)
                self.assertEqual(counts(answer), FIVE_WRITES)
                self.assertFalse(answer.get("partial"))
                self.assertNotIn("lost", json.dumps(answer["notes"]))

    def test_a_job_that_outlasts_the_wait_is_named(self):
        job = f"while [ -d {self.folder} ]; do sleep 0.1; done"
        answer = self.script(f'({job}) >/dev/null 2>&1 & "$@" writes', "--trace", "trace.json")
        self.assertEqual(counts(answer), FIVE_WRITES)
        self.assertIn("sight was lost of sh", " ".join(answer["notes"]))
        self.assertIn("Waiting for sh", self.done.stderr)
        self.assertNotIn("Healthy", answer["summary"])
        self.assertEqual(self.document("explain", "trace.json")["notes"][0], answer["notes"][0])

    def test_an_orphan_that_ends_is_gone_for_the_program_too(self):
        self.script('id=$(sh -c "sleep 0.1 & echo \\$!"); while kill -0 "$id"; do sleep 0.05; done')

    def test_the_shells_own_jobs_are_not_waited_for(self):
        command = ["bash", "-c", 'exec "$@" 2> >(cat)', "bash", HEADROOM, *self.options(), "true"]
        done = subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True, text=True)
        self.assertIn("Nothing to judge", done.stdout)
        self.assertNotIn("lost", done.stdout)

    def test_a_launcher_with_its_own_environment_is_followed(self):
        start = "import ctypes, os, subprocess, sys; c = [*sys.argv[1:], 'writes']; e = {'MINE': '1'}; "
        in_c = "os.environ.clear(); ctypes.CDLL(None).{}(*[w.encode() for w in [c[0], *c]], None, None)"
        for launch in [
            "subprocess.run(c, env=e)",
            "os.waitpid(os.posix_spawn(c[0], c, e), 0)",
            "os.waitpid(os.posix_spawnp(c[0], c, e), 0)",
            "os.execve(os.open(c[0], os.O_RDONLY), c, e)",
            "os.environ.clear(); os.execv(c[0], c)",
            *map(in_c.format, ["execl", "execle", "execlp"]),
        ]:
            with self.subTest(launch):
                answer = self.trace(sys.executable, "-c", start + launch, *PROGRAM)
                self.assertEqual(counts(answer), FIVE_WRITES)
        self.assertEqual(counts(self.script('env -i sh -c \'"$@" writes\' sh "$@"')), FIVE_WRITES)

    def test_a_launchers_own_variables_are_kept(self):
        self.trace("env", "-i", "MINE=1", "LD_PRELOAD=libm.so.6", "env", env={"NOT_PASSED": "1"})
        seen = dict(line.split("=", 1) for line in self.done.stdout.splitlines())
        self.assertEqual((seen["MINE"], seen.get("NOT_PASSED")), ("1", None))
        self.assertRegex(seen["LD_PRELOAD"], r"^libm.so.6:[^:]*libheadroom_trace_opencl.so(:[^:]*_cuda.so)?$")

    def test_emptying_tmpdir_loses_nothing(self):
        scratch = self.folder / "tmp"
        for text, count in [
            ('rm -rf "$TMPDIR"/*; "$@" writes', 5),
            ('rm -rf "$TMPDIR"; "$@" writes', 5),
            ('"$@" writes; rm -rf "$TMPDIR"/*', 5),
            ('"$@" while_tmpdir_is_emptied', 9005),
        ]:
            with self.subTest(text):
                scratch.mkdir(exist_ok=True)
                answer = self.script(text, env={"TMPDIR": str(scratch)})
                self.assertEqual(counts(answer), {"h2d 1 KiB, pageable": count})
                self.assertEqual(list(scratch.glob("*")), [])
        scratch.mkdir()
        answer = self.script('rm -rf "$TMPDIR"/*', env={"TMPDIR": str(scratch)})
        self.assertIn("sight was lost", answer["summary"])


class Judging(RunTest):
    def test_sick_examples_are_found_and_cured_ones_cleared(self):
        # Not host-bound: on a busy machine its kernels outlast its pauses, and another fix gains more.
        for finding in "small-transfers", "launch-bound", "needless-copy":
            with self.subTest(finding):
                sick = self.trace(EXAMPLE, finding, "sick")
                self.assertGreater(savings(sick).get(finding, 0), 0, sick["findings"])
                self.assertLess(sick["run"]["avoidable_seconds"], sick["run"]["wall_seconds"])
                self.assertNotIn("cuda", sick["findings"][0]["code"])
                shares = sum(share["seconds"] for share in sick["run"]["time_shares"])
                self.assertAlmostEqual(shares, sick["run"]["wall_seconds"], places=5)
        for finding in "launch-bound", "needless-copy":
            self.assertNotIn(finding, savings(self.trace(EXAMPLE, finding, "cured")))

    def test_a_kernels_bytes_are_counted_unless_stated(self):
        def kernel(answer):
            return next(verdict for verdict in answer["verdicts"] if verdict["label"].startswith("relax"))

        example = EXAMPLE, "needless-copy", "cured"
        unstated = self.trace(*example, options=["--counters"])
        self.assertEqual(kernel(unstated)["bytes"], 2 * 1024 * 4)
        self.assertIn("No hardware counters were read", " ".join(unstated["notes"]))
        stated = self.trace(
            *example, options=["--kernel-bytes", "relax=3*1024*4", "--kernel-bytes", "typo=1MB"]
        )
        self.assertEqual(kernel(stated)["bytes"], 12288)
        self.assertIn("'typo'", " ".join(stated["notes"]))

    def test_bad_options_are_refused_before_the_program_starts(self):
        for options, cause in [
            (["--trace", "missing/trace.json"], "missing/trace.json"),
            (["--profile", "absent.json"], "absent.json"),
            (["--kernel-bytes", "1MB"], "NAME=SIZE"),
            (["--kernel-bytes", "k=h2d:1MB"], "operation"),
            (["--duration", "soon"], "soon"),
            (["--counters", "--delay", "1s"], "--delay"),
            (["--trace", "a.json", "--output", "a.json"], "both"),
            (["--colour"], "--colour"),
        ]:
            with self.subTest(options):
                self.assertIn(cause, self.refusal("run", *options, "--", "echo", "started"))
        self.assertIn("no program", self.refusal("run"))
        self.assertIn("No such file", self.refusal("run", "--", "./absent"))


if __name__ == "__main__":
    unittest.main()

"""Flight Recorder as an operator uses it. cases/recorder compares its Java API with HotSpot's."""

import json
import shutil
import subprocess
from pathlib import Path

import harness
from harness import BUILD, Process, ToolTest, needs_compiler, tool

harness.CLASSES = BUILD / "tests/vm/classes/recordable"
REPORT = BUILD / "bin/fermata-report"
REPOSITORY = "-XX:FlightRecorderOptions=repository=repository"
HOARD_BYTES = (1 << 20) + 16


def events_in(file: Path, types: str) -> list[dict]:
    return [{"type": event["type"], **event["values"]}
            for event in json.loads(tool("jfr", "print", "--json", "--events", types, file))["recording"]["events"]]


class RecorderTest(ToolTest):
    def start_target(self, *options: str) -> Process:
        return self.start(*options, main="Recordable")

    def notes_in(self, file: Path | str) -> list[str]:
        return [event["text"] for event in events_in(self.folder / file, "test.Note")]

    def chunks(self) -> list[Path]:
        return sorted(self.folder.glob("repository/*/*.jfr"))


class Startup(RecorderTest):
    def test_a_recording_is_dumped_at_exit(self) -> None:
        process = self.start_target("-XX:StartFlightRecording=settings=profile,filename=all.jfr", "-Xmn4m",
                                    "-XX:FlightRecorderOptions:stackdepth=2")
        self.assertRegex(process.opening, r"\[info\]\[jfr,startup\] Started recording 1\.")
        process.ask("note first")
        process.ask("collect")
        self.assertEqual(process.finish(), "")
        events = events_in(self.folder / "all.jfr", "test.Note,GarbageCollection,ObjectAllocationSample,JVMInformation")
        first = {event["type"]: event for event in events}
        self.assertRegex(first["jdk.JVMInformation"]["jvmName"], "^Fermata")
        self.assertIn("jdk.ObjectAllocationSample", first)
        self.assertEqual([frame["method"]["name"] for frame in first["test.Note"]["stackTrace"]["frames"]],
                         ["commit", "main"])
        self.assertLessEqual({"FermataYoung", "FermataCycle"}, {event.get("name") for event in events})
        if REPORT.exists():  # The debug build has none.
            report = subprocess.run([REPORT, self.folder / "all.jfr"], text=True, capture_output=True)
            self.assertIn("Pause Young", report.stdout, report.stderr)


class Samples(RecorderTest):
    def stacks(self, *options: str) -> dict[tuple[str, str], list[list[str]]]:
        """By the type of event and the thread."""
        stacks: dict[tuple[str, str], list[list[str]]] = {}
        for line in self.run_java(*options, "Sampled").splitlines():
            kind, thread, *frames = line.split()
            stacks.setdefault((kind, thread), []).append(frames)
        return stacks

    def assert_share(self, stacks: list[list[str]], pattern: list[str], least: float) -> None:
        matching = [frames for frames in stacks
                    if all(frame.startswith(wanted) for frame, wanted in zip(frames, pattern))]
        self.assertGreaterEqual(len(matching), least * len(stacks), stacks)

    @needs_compiler
    def test_they_name_what_was_running(self) -> None:
        stacks = self.stacks("-Dwarm=30000")
        self.assert_share(stacks["jdk.ExecutionSample", "loop"], ["small/Inlined", "loop/"], 0.8)
        self.assert_share(stacks["jdk.ExecutionSample", "copies"], ["copy/Inlined", "copies/"], 0.8)
        self.assert_share(stacks["jdk.NativeMethodSample", "read"], ["read0/Native"], 0.8)
        for thread in "loop", "copies":
            self.assertEqual({frames[-1] for frames in stacks["jdk.ExecutionSample", thread]}, {"run/Interpreted"})


class OtherSamples(Samples):
    def test_they_name_what_was_running(self) -> None:
        """A method without a poll is named also where it is interpreted, or is not inlined."""
        self.assert_share(self.stacks("-Xint")["jdk.ExecutionSample", "loop"], ["small/Interpreted", "loop/"], 0.25)
        if "-Xint" not in harness.FERMATA:
            stacks = self.stacks("-XX:-Inline", "-XX:+PreserveFramePointer", "-Dwarm=3000")
            self.assert_share(stacks["jdk.ExecutionSample", "loop"], ["small/JIT_compiled", "loop/"], 0.5)
            self.assert_share(stacks["jdk.ExecutionSample", "copies"], ["copy/JIT_compiled", "copies/"], 0.8)


class Killed(RecorderTest):
    def test_its_repository_is_readable_up_to_the_last_flush(self) -> None:
        process = self.start_target("-XX:StartFlightRecording", REPOSITORY)
        process.ask("flushed last")
        process.child.kill()
        process.child.communicate()
        self.assertEqual(self.notes_in(self.chunks()[-1]), ["last"])


class Commands(RecorderTest):
    def test_jcmd(self) -> None:
        process = self.start_target()
        process.ask("note early")
        self.assertIn("No available recordings", process.jcmd("JFR.check"))
        self.assertIn("Stack depth: 7", process.jcmd("JFR.configure", "stackdepth=7"))
        self.assertIn("Invalid value 'x' for stackdepth", process.jcmd("JFR.configure", "stackdepth=x"))
        self.assertIn("Started recording 1", process.jcmd("JFR.start", "name=look", "disk=false"))
        process.ask("note first")
        self.assertIn("Dumped recording", process.jcmd("JFR.dump", "name=look", "filename=first.jfr"))
        process.ask("note second")
        self.assertIn("Could not", process.jcmd("JFR.stop", "name=other"))
        self.assertIn("Stopped recording", process.jcmd("JFR.stop", "name=look", "filename=second.jfr"))
        self.assertIn("maxsize", process.jcmd("help", "JFR.start"))
        self.assertEqual(self.notes_in("first.jfr"), ["first"])
        self.assertIn("second", self.notes_in("second.jfr"))

    def test_the_bean(self) -> None:
        self.assertIn("1 notes, 0 damaged", self.start_target().ask("bean"))


class Trouble(RecorderTest):
    def test_bad_options_are_named(self) -> None:
        for option, message in (("-XX:StartFlightRecording=settings=none.jfc", "none.jfc"),
                                ("-XX:StartFlightRecording=duration=soon", "syntax error"),
                                ("-XX:FlightRecorderOptions=depth=1", "Unknown argument 'depth'"),
                                ("-XX:StartFlightRecording -XX:-FlightRecorder", "turned off")):
            self.assertIn(message, self.run_java(*option.split(), "Recordable", status=1))

    def test_a_halt_completes_the_chunk(self) -> None:
        process = self.start_target("-XX:StartFlightRecording", REPOSITORY)
        process.ask("flushed first")
        process.ask("note last")
        process.finish("halt")
        self.assertEqual(self.notes_in(self.chunks()[-1]), ["first", "last"])

    def test_the_program_outlasts_its_repository(self) -> None:
        process = self.start_target("-XX:StartFlightRecording", REPOSITORY)
        # The JDK names a chunk by the second, and would take the next for the lost one if it came in the same.
        process.ask("flushed lost")
        shutil.rmtree(self.folder / "repository")
        process.jcmd("JFR.dump", "filename=lost.jfr")
        process.ask("note later")
        process.jcmd("JFR.dump", "filename=later.jfr")
        self.assertEqual(self.notes_in("later.jfr"), ["later"])

    def test_no_event_or_constant_is_lost_in_a_flood(self) -> None:
        process = self.start_target("-XX:StartFlightRecording", f"{REPOSITORY},maxchunksize=1m")
        process.ask("flood 300000")
        process.jcmd("JFR.dump", "filename=flood.jfr")
        self.assertGreater(len(self.chunks()), 2)
        self.assertIn("600000 notes, 0 damaged", process.ask("count flood.jfr"))

    def test_memory_keeps_the_latest_events_whole(self) -> None:
        process = self.start_target("-XX:StartFlightRecording=disk=false", "-XX:FlightRecorderOptions=memorysize=4m")
        process.ask("flood 300000")
        process.jcmd("JFR.dump", "filename=flood.jfr")
        self.assertRegex(process.ask("count flood.jfr"), r"^1?\d{5} notes, 0 damaged")

    def test_late_threads_are_named(self) -> None:
        process = self.start_target("-XX:StartFlightRecording=filename=all.jfr", "-XX:+SafepointALot",
                                    "-XX:SlowSafepointMicros=0")
        process.ask("collect")
        process.finish()
        late = events_in(self.folder / "all.jfr", "fermata.LateThread")
        stacks = [event["stackTrace"]["frames"] for event in late
                  if (event["eventThread"]["javaName"], event["operation"]) == ("main", "SafepointALot")
                  and event["stackTrace"]]
        self.assertIn("main", {frames[0]["method"]["name"] for frames in stacks})

    def test_waits_for_memory(self) -> None:
        process = self.start_target("-XX:StartFlightRecording=filename=all.jfr", "-Xmx32m")
        process.ask("exhaust")
        process.finish()
        stall = events_in(self.folder / "all.jfr", "jdk.ZAllocationStall")[0]
        self.assertEqual((stall["size"], stall["stackTrace"]["frames"][0]["method"]["name"]), (HOARD_BYTES, "exhaust"))

    def test_samples_amid_deoptimization_and_stops(self) -> None:
        """A wrong guess at a frame ends the process, so the program's surviving is half of the test."""
        output = self.run_java("-XX:+DeoptimizeALot", "-XX:+SafepointALot", "-XX:CompileThreshold=20", "Sampled")
        samples = [line.split() for line in output.splitlines()]
        oldest = {words[-1].split("/")[0] for words in samples if words[1] in ("loop", "copies")}
        self.assertEqual(oldest, {"run"})

"""The logs of stops, cleanup tasks and biased locking, and what the tasks do to memory."""

import re

from harness import ToolTest, await_condition


class Logs(ToolTest):
    def log_of(self, *options: str, command: str = "collect 2") -> str:
        process = self.start(*options, "-XX:GuaranteedSafepointInterval=0", "-XX:-ExplicitGCInvokesConcurrent")
        return process.ask("spin") + process.ask(command) + process.finish()

    def test_levels(self) -> None:
        held = r'\[trace\] Held "spinner" nid=0x\w+ at Target.spin\(Target.java:\d+\)\n'
        detail = r"\[debug\] Stop \d+ for GenCollectFull: \d+ threads, \d+ armed, [1-9]\d* held"
        for level, expected in [("trace", [2, 2, 2]), ("debug", [0, 2, 2]), ("info", [0, 0, 2]),
                                ("warning", [0, 0, 0])]:
            log = self.log_of(f"-Xlog:safepoint={level}::level")
            self.assertEqual([len(re.findall(line, log)) for line in (held, detail, 'Safepoint "GenCollectFull"')],
                             expected, log)

    def test_statistics_agree_with_the_lines(self) -> None:
        log = self.log_of("-Xlog:safepoint,safepoint+stats::none")
        rows = re.findall(r"GenCollectFull +\[ +\d+ +\d+ \]\[ +(\d+) +(\d+) +(\d+) +(\d+) \]", log)
        # The phases between these two depend on the release.
        lines = re.findall(r"Reaching safepoint: (\d+) ns, (.*), Total: (\d+)", log)
        self.assertEqual(len(rows), 2)
        self.assertEqual([(reach, int(cleanup) + int(rest), total) for reach, cleanup, rest, total in rows],
                         [(reach, sum(map(int, re.findall(r"\d+", rest))), total) for reach, rest, total in lines])
        self.assertRegex(log, rf"GenCollectFull +2\nMaximum sync time  {max(int(row[0]) for row in rows)} ns\n")

    def test_jdk_8_flags(self) -> None:
        log = self.log_of("-XX:+PrintSafepointStatistics", "-XX:PrintSafepointStatisticsCount=1",
                          "-XX:+PrintGCApplicationStoppedTime")
        self.assertEqual(len(re.findall(r"(?m)^\d+\.\d{3}: GenCollectFull +\[( +\d+){3} +\] +\[( +\d+){5} +\]", log)),
                         2)
        self.assertEqual(len(re.findall(r"(?m)^Total time for which application threads were stopped: "
                                        r"\d\.\d{7} seconds, Stopping threads took: \d\.\d{7} seconds$", log)), 2)

    def test_handshakes(self) -> None:
        self.assertRegex(self.log_of("-Xlog:handshake*=debug::none", command="trace"),
                         r'Handshake "GetStackTrace", Targeted threads: 1, Executed by requesting thread: [01], .*\n'
                         r"Operation: GetStackTrace for thread 0x\w+, ")


class Cleanup(ToolTest):
    def test_periodic_stops_do_each_task(self) -> None:
        process = self.start("-XX:GuaranteedSafepointInterval=10", "-Xlog:safepoint*:stops.log:none")
        log = self.folder / "stops.log"
        for command, task in [("inflate 20000", "deflating idle monitors"), ("intern 50000", "resizing string table"),
                              ("unload", "updating inline caches")]:
            seen = len(log.read_text())
            process.ask(command)
            # No one stop does it all.
            pattern = rf'{task}, \d\.\d{{7}} secs\n(?:.*\n){{1,5}}?Safepoint "Cleanup"'
            await_condition(lambda: len(re.findall(pattern, log.read_text()[seen:])) >= 3)

    def test_memory_stays_flat(self) -> None:
        for kind, count in [("monitors", 150_000), ("strings", 1_000_000)]:
            with self.subTest(kind):
                sizes = [int(size) for size in self.run_java("-Xmx128m", f"-Dcount={count}", "Rounds", kind).split()]
                self.assertEqual(len(sizes), 5)
                # The strings take until the third round to fill the heap. A leak would add a round's worth twice more.
                self.assertLess(sizes[-1], 1.05 * sizes[2], sizes)


class BiasedLocking(ToolTest):
    def test_revocation(self) -> None:
        for mode in ("-Xint", "-Xmixed"):
            log = self.run_java(mode, "-XX:+UseBiasedLocking", "-Xlog:biasedlocking,handshake,safepoint::none", "Locks")
            self.assertIn("no update was lost\n", log)
            self.assertRegex(log, r'Handshake "RevokeOneBias".*\nRevoked the bias of an instance of Locks\$Held\n')
            self.assertRegex(log,
                             r'Safepoint "RevokeBias".*\n(.*\n)?Revoked the bias of an instance of Locks\$Orphan\n')
            # Each letter is one event for the class whose objects are handed on.
            events = "".join({"Revoked": "r", "rebias": "B", "revocation": "V"}[word]
                             for word in re.findall(r"(Revoked|rebias|revocation).* Locks\$Parcel\n", log))
            self.assertEqual(events, "r" * 19 + "B" + "r" * 19 + "V")

    def test_off_by_default(self) -> None:
        self.assertEqual(self.run_java("-Xlog:biasedlocking", "Locks"), "ready\nno update was lost\n")

"""Each of the JDK's tools against a running Fermata process."""

import getpass
import gzip
import os
import re
import signal
import subprocess
from pathlib import Path

from harness import CLASSES, FERMATA, HOTSPOT, JDK, Process, ToolTest, await_condition, tool

HEAP_LIBRARY = "/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar"


def jstat(process: Process, option: str) -> dict[str, float]:
    names, values = tool("jstat", option, process.pid).splitlines()
    # Of two columns with one name, the first counts.
    columns = reversed(list(zip(names.split(), values.split(), strict=True)))
    return {name: float(value) for name, value in columns if value != "-"}


def histogram_counts(text: str) -> dict[str, int]:
    return {name: int(count) for count, name in re.findall(r"^ *\d+: +(\d+) +\d+  (\S+)", text, re.M)}


def counters_file(pid: int) -> Path:
    return Path(f"/tmp/hsperfdata_{getpass.getuser()}/{pid}")


class Counters(ToolTest):
    def test_jps(self) -> None:
        process = self.start("-Xmx64m")
        self.assertRegex(tool("jps", "-m", "-v"), rf"(?m)^{process.pid} Target one two .*-Xmx64m")
        # The tool itself may run on Fermata.
        self.assertIn(f"{process.pid} Target\n", self.run_java("-m", "jdk.jcmd/sun.tools.jps.Jps"))

    def test_jstat_stops_nobody(self) -> None:
        process = self.start("-Xmx64m", "-XX:GuaranteedSafepointInterval=0", "-Xlog:safepoint:stops.log",
                             "-XX:-ExplicitGCInvokesConcurrent")
        process.ask("collect 3")
        await_condition(lambda: jstat(process, "-gc")["FGC"] == 3)
        sizes, shares, classes = (jstat(process, option) for option in ("-gc", "-gcutil", "-class"))
        self.assertGreater(sizes["OU"], 3000)  # Target keeps an array of 3 MiB.
        self.assertAlmostEqual(shares["O"], 100 * sizes["OU"] / sizes["OC"], delta=0.1)
        self.assertLessEqual({"E", "YGC", "FGCT", "CGC", "GCT", "M"}, set(shares))
        self.assertGreater(classes["Loaded"], 400)
        self.assertGreater(classes["Bytes"], 1000)
        stops = (self.folder / "stops.log").read_text().count('Safepoint "')
        self.assertIn(f"sun.rt.safepoints={stops}\n",
                      tool("jstat", "-J-Djstat.showUnsupported=true", "-snap", process.pid))
        self.assertRegex(process.jcmd("PerfCounter.print"), r"sun\.rt\.safepointTime=[1-9]\d+\n")

    def test_nothing_is_left_behind(self) -> None:
        for ending in ("return", "exit", "halt", "signal"):
            with self.subTest(ending):
                process = self.start("-XX:+StartAttachListener")
                files = [counters_file(process.pid), Path(f"/tmp/.java_pid{process.pid}")]
                await_condition(lambda: all(file.exists() for file in files))
                self.assertEqual([file.stat().st_mode & 0o777 for file in files], [0o600, 0o600])
                if ending == "signal":
                    process.child.terminate()
                    process.child.wait()
                process.finish(ending)
                self.assertEqual([file for file in files if file.exists()], [])

    def test_file_of_a_killed_vm_is_removed(self) -> None:
        killed, survivor = self.start(), self.start()
        killed.child.kill()
        killed.finish()
        self.start()
        await_condition(lambda: not counters_file(killed.pid).exists())
        self.assertTrue(counters_file(survivor.pid).exists())

    def test_without_counters(self) -> None:
        process = self.start("-XX:-UsePerfData")
        self.assertFalse(counters_file(process.pid).exists())
        self.assertIn("Fermata VM version", process.jcmd("VM.version"))


class Threads(ToolTest):
    def check_dump(self, dump: str) -> None:
        self.assertRegex(dump,
                         r'"left" #\d+ (\[\d+\] )?daemon prio=5 .*\n'
                         r'   java.lang.Thread.State: BLOCKED \(on object monitor\)\n'
                         r"\tat Target.lockBoth\(Target.java:\d+\)\n\t- waiting to lock <\w+> \(a Target\$Right\)\n"
                         r"\t- locked <\w+> \(a Target\$Left\)\n")
        self.assertRegex(dump, r'"left":\n  waiting to lock monitor .*Target\$Right\),\n  which is held by "right"')
        self.assertIn("Found 1 deadlock.", dump)

    def test_jstack_and_sigquit(self) -> None:
        process = self.start()
        process.ask("deadlock")
        process.child.send_signal(signal.SIGQUIT)
        self.check_dump(process.read_until("Found 1 deadlock"))
        self.check_dump(tool("jstack", process.pid))
        owned = r"Locked ownable synchronizers:\n\t- <\w+> \(a java.util.concurrent.locks.ReentrantLock\$NonfairSync\)"
        self.assertRegex(tool("jstack", "-l", process.pid), owned)
        self.assertRegex(process.jcmd("Thread.print", "-l"), owned)
        self.assertNotIn("Full thread dump", process.finish())


class Heap(ToolTest):
    def read_dump(self, name: str) -> list[str]:
        return subprocess.run([JDK / "bin/java", "-cp", HEAP_LIBRARY,
                               Path(__file__).with_name("heap_reader") / "HeapReader.java",
                               self.folder / name], check=True, text=True, stdout=subprocess.PIPE).stdout.splitlines()

    def test_dump_matches_histogram(self) -> None:
        process = self.start()
        process.ask("deadlock")
        # References that a collection clears are soon dropped, so it takes a few for the heap to settle.
        histograms = [""]

        def has_settled() -> bool:
            histograms.append(tool("jmap", "-histo:live", process.pid))
            return histograms[-1] == histograms[-2]

        await_condition(has_settled)
        self.assertIn("Heap dump file created", tool("jmap", f"-dump:live,file={self.folder}/a.hprof", process.pid))
        counts, facts = histogram_counts(histograms[-1]), self.read_dump("a.hprof")
        self.assertEqual((counts["Target$Marker"], counts["[LTarget$Marker;"]), (1234, 1))
        self.assertRegex(histograms[-1], rf"\nTotal +{sum(counts.values())} ")
        # A dump describes classes apart from instances.
        del counts["java.lang.Class"]
        dumped = {line.split()[1]: int(line.split()[2]) for line in facts if line.startswith("count ")}
        self.assertEqual(dumped, {name.replace("/0x", "+0x"): count for name, count in counts.items()})
        self.assertEqual([line for line in facts if not line.startswith("count ")],
                         ["marker 1233 -1233 2.5 true", "bytes 3145728 ending in 7", "marker has a root",
                          "Target$Left is held by Target.lockBoth"])

    def test_histogram_commands(self) -> None:
        process = self.start()
        self.assertEqual(histogram_counts(tool("jmap", "-histo", process.pid))["Target$Marker"], 1234)
        process.ask("drop")
        self.assertNotIn("Target$Marker", histogram_counts(process.jcmd("GC.class_histogram")))

    def test_dump_files(self) -> None:
        process = self.start()
        kept = self.folder / "kept file"
        kept.write_text("mine")
        self.assertIn("File exists", process.jcmd("GC.heap_dump", "'kept file'"))
        self.assertEqual(kept.read_text(), "mine")
        self.assertIn("created", process.jcmd("GC.heap_dump", "-overwrite", "-gz=1", "'kept file'"))
        self.assertTrue(gzip.decompress(kept.read_bytes()).startswith(b"JAVA PROFILE 1.0.2\0"))
        self.assertIn("Dump file is incomplete: No space left on device",
                      process.jcmd("GC.heap_dump", "-overwrite", "/dev/full"))
        self.assertIn("No such file", process.jcmd("GC.heap_dump", "absent/a.hprof"))
        process.ask("dump bean.hprof")
        self.assertEqual((self.folder / "bean.hprof").stat().st_mode & 0o777, 0o600)

    def test_dump_on_out_of_memory(self) -> None:
        os.mkdir(self.folder / "dumps")
        process = self.start("-Xmx16m", "-XX:+HeapDumpOnOutOfMemoryError", "-XX:HeapDumpPath=dumps")
        name = f"dumps/java_pid{process.pid}.hprof"
        self.assertIn(f"Java heap space\nDumping heap to {name} ...\nHeap dump file created", process.ask("exhaust"))
        self.assertNotIn("Dumping", process.ask("exhaust"))
        self.assertIn("count Target$Marker 1234", self.read_dump(name))


class Commands(ToolTest):
    def test_questions(self) -> None:
        process = self.start("-Xmx64m", "-Dcolour=blue")
        listed = process.jcmd("help").splitlines()
        self.assertLessEqual({"GC.run", "JVMTI.agent_load", "Thread.print", "VM.log", "VM.safepoints"}, set(listed))
        self.assertIn("Syntax : GC.heap_dump [-all]", process.jcmd("help", "GC.heap_dump"))
        self.assertRegex(process.jcmd("VM.version"), r"^Fermata VM version [\d.]+\nJDK (17|21|25)\.")
        self.assertRegex(process.jcmd("VM.uptime"), r"^\d+\.\d{3} s\n$")
        self.assertIn(" -XX:MaxHeapSize=67108864 ", process.jcmd("VM.flags"))
        self.assertIn("\ncolour=blue\n", process.jcmd("VM.system_properties"))
        used = re.findall(r"used (\d+)K", process.jcmd("GC.heap_info"))
        self.assertTrue(3072 < sum(map(int, used)) < 65536, used)

    def test_jinfo(self) -> None:
        process = self.start("-Dcolour=blue")
        self.assertRegex(tool("jinfo", process.pid),
                         r"(?s)colour=blue\n.*-XX:MaxHeapSize=.*java_command: Target one two\n")
        tool("jinfo", "-flag", "+HeapDumpOnOutOfMemoryError", process.pid)
        self.assertEqual(tool("jinfo", "-flag", "HeapDumpOnOutOfMemoryError", process.pid),
                         "-XX:+HeapDumpOnOutOfMemoryError\n")
        self.assertIn("cannot be changed", tool("jinfo", "-flag", "MaxHeapSize=1", process.pid, succeeds=False))

    def test_logs_and_stops(self) -> None:
        process = self.start("-XX:SlowSafepointMicros=0", "-XX:-ExplicitGCInvokesConcurrent")
        log = self.folder / "late.log"
        process.ask("spin")
        process.jcmd("VM.log", "what=gc,safepoint", "output=late.log", "decorators=tags")
        self.assertIn("#2: file=late.log all=off,gc=info,safepoint=info tags ", process.jcmd("VM.log", "list"))
        process.jcmd("GC.run")
        self.assertRegex(log.read_text(), r"(?m)^\[gc *\] GC\(\d+\) Pause Full \(Diagnostic Command\)")
        process.jcmd("VM.log rotate\nVM.log disable\nGC.run")
        self.assertNotIn("Pause Full", log.read_text())
        self.assertIn("Pause Full", (self.folder / "late.log.0").read_text())
        summary = process.jcmd("VM.safepoints")
        table = re.search(r"GenCollectFull: 2 stops\n(.*?)\n\n", summary, re.S)
        assert table, summary
        rows = [line.split()[-2:] for line in table[1].splitlines() if line.startswith("  <")]
        self.assertEqual([sum(int(row[column]) for row in rows) for column in (0, 1)], [2, 2])
        self.assertRegex(summary, r'"spinner" at Target.spin\(Target.java:\d+\)')

    def test_local_management(self) -> None:
        process = self.start("-Djava.rmi.server.hostname=127.0.0.1")
        self.assertRegex(self.run_java("Console", str(process.pid), vm=HOTSPOT), r"^Fermata VM \d+\n$")

    def test_attach_is_disabled(self) -> None:
        process = self.start("-XX:+DisableAttachMechanism")
        self.assertIn("does not support the attach mechanism", process.jcmd("VM.version", succeeds=False))


class Load(ToolTest):
    def test_tools_beside_biased_locks(self) -> None:
        """The tools keep running while threads take biased locks from each other."""
        with subprocess.Popen([*FERMATA, "-XX:+UseBiasedLocking", "-Xmn1m", "-cp", CLASSES, "Locks", "until-eof"],
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
            assert child.stdout
            self.assertEqual(child.stdout.readline(), "ready\n")
            for _ in range(3):
                self.assertIn("Locks.main", tool("jstack", "-l", child.pid))
                self.assertIn("java.lang.String", tool("jmap", "-histo", child.pid))
            self.assertEqual(child.communicate()[0], "no update was lost\n")

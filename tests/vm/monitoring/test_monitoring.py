"""Flags, limits and heap dumps as operators meet them, beside HotSpot where it can be the oracle."""

import gzip
import os
import resource
import signal
import subprocess

from harness import BUILD, FERMATA, HANG_SECONDS, HOTSPOT, ToolTest, await_condition, needs_compiler, tool
from test_stock_tools import jstat

HPROF_START = b"JAVA PROFILE 1.0.2\0"


class ProbeTest(ToolTest):
    def probe(self, options: str, words: str, vm: list[str] = FERMATA, status: int = 0, **variables: str) -> str:
        command = [*vm, "--add-exports=java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED", *options.split(),
                   "-cp", str(BUILD / "tests/vm/classes/monitoring_probe"), "Probe", *words.split()]
        done = subprocess.run(command, cwd=self.folder, env=os.environ | variables, text=True, capture_output=True,
                              timeout=HANG_SECONDS)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + (done.stderr if status else "")

    def compare(self, options: str, flags: str, **variables: str) -> None:
        with self.subTest(options):
            ours, theirs = (self.probe(options, "flags " + flags, vm, 0, **variables) for vm in (FERMATA, HOTSPOT))
            self.assertEqual(ours, "".join(line for line in theirs.splitlines(True) if not line.startswith("[")))


class Flags(ProbeTest):
    def test_defaults(self) -> None:
        self.compare("", "ActiveProcessorCount AutoBoxCacheMax CompressedClassSpaceSize DisableExplicitGC ErrorFile "
                     "HeapDumpPath MaxDirectMemorySize MaxJavaStackTraceDepth MaxMetaspaceSize MaxRAM MaxRAMPercentage "
                     "MinRAMPercentage NewRatio ObjectAlignmentInBytes OnOutOfMemoryError ThreadStackSize UsePerfData "
                     "OnError UseTLAB NativeMemoryTracking")

    def test_command_line(self) -> None:
        given = ["MaxDirectMemorySize=64m", "ReservedCodeCacheSize=64m", "MaxRAMPercentage=37.5", "ErrorFile=a.log",
                 "ActiveProcessorCount=3", "MaxMetaspaceSize=0x8000000", "MetaspaceSize=32m", "AutoBoxCacheMax=1k",
                 "OnOutOfMemoryError=a", "OnOutOfMemoryError=b", "+HeapDumpOnOutOfMemoryError", "+UsePerfData",
                 "-DisableExplicitGC", "ThreadStackSize=0", "MaxTenuringThreshold=3", "+AlwaysPreTouch", "OnError=c"]
        self.compare("-Xmx64m " + " ".join(f"-XX:{flag}" for flag in given),
                     " ".join(flag.lstrip("+-").split("=")[0] for flag in given) + " CompressedClassSpaceSize")

    def test_other_spellings(self) -> None:
        self.compare("-Xmx100m -Xms50m -Xmn20m -Xss2000001 -Xrs -Xbatch -Xmaxjitcodesize32m",
                     "MaxHeapSize InitialHeapSize MinHeapSize NewSize MaxNewSize ThreadStackSize ReduceSignalUsage "
                     "BackgroundCompilation ReservedCodeCacheSize")

    def test_environment_and_files(self) -> None:
        (self.folder / "flags").write_text("+DisableExplicitGC\nMaxDirectMemorySize=1m\n")
        (self.folder / "options").write_text("-XX:MaxJavaStackTraceDepth=5")
        options = "-XX:MaxDirectMemorySize=2m -XX:Flags=flags -XX:VMOptionsFile=options -XX:HeapDumpPath=line"
        variables = {"JAVA_TOOL_OPTIONS": "-XX:MaxRAM=1g -Xss2m", "_JAVA_OPTIONS": "-XX:HeapDumpPath=last",
                     "JDK_JAVA_OPTIONS": "-XX:AutoBoxCacheMax=200"}
        self.compare(options, "DisableExplicitGC MaxDirectMemorySize MaxJavaStackTraceDepth HeapDumpPath MaxRAM "
                     "ThreadStackSize AutoBoxCacheMax", **variables)
        self.assertRegex(self.probe("-XX:Flags=flags", "arguments"),
                         r"^\[\+DisableExplicitGC, MaxDirectMemorySize=1m, .*-XX:Flags=flags]")

    def test_what_the_vm_is_not(self) -> None:
        self.assertEqual(self.probe("-XX:+UseG1GC", "flags UseG1GC"), "UseG1GC false ERGONOMIC false\n")

    def test_references_are_compressed_where_the_heap_allows_it(self) -> None:
        for options, expected in (("-Xmx9g", "true"), ("-Xmx10g", "false"), ("-Xmx1g -XX:-UseCompressedOops", "false"),
                                  ("-Xmx40g -XX:+UseCompressedOops", "false")):
            self.assertRegex(self.probe(options, "flags UseCompressedOops"), f"^UseCompressedOops {expected} ")

    def test_printed(self) -> None:
        text = self.probe("-XX:+PrintFlagsFinal -XX:+PrintCommandLineFlags -Xmx33m -XX:MaxRAMPercentage=10", "flags")
        self.assertRegex(text, r"^-XX:\S+ .*-XX:MaxHeapSize=35651584 .*-XX:MaxRAMPercentage=10.000000 ")
        self.assertRegex(text, r"\n +size_t MaxHeapSize += 35651584 +\{product} \{command line, ergonomic}\n")
        self.assertRegex(text, r"\n +double MaxRAMPercentage += 10.000000 +\{product} \{command line}\n")
        self.assertRegex(text, r"\n +ccstr HeapDumpPath += +\{manageable} \{default}\n")


class Sizes(ProbeTest):
    def test_heap(self) -> None:
        for options in ("200m", "256m", "400m", "1g", "200m -XX:MaxRAMPercentage=75", "200m -XX:MinRAMPercentage=25",
                        "1g -XX:MaxRAMPercentage=50 -XX:MaxRAMFraction=8", "1g -XX:ErgoHeapSizeLimit=64m",
                        "1g -Xms700m", "1g -XX:MinHeapSize=400m"):
            self.compare(f"-XX:MaxRAM={options}", "MaxHeapSize MaxNewSize")
        self.compare("-XX:MaxRAM=1g -XX:InitialRAMPercentage=20", "InitialHeapSize")

    def test_young_generation(self) -> None:
        for options in ("-XX:NewSize=8m -XX:MaxNewSize=128m", "-XX:MaxNewSize=128m -XX:NewSize=8m", "-Xmn400m",
                        "-XX:NewSize=128m -XX:MaxNewSize=8m", "-XX:NewSize=64m", "-Xmn32m -XX:MaxNewSize=64m",
                        "-XX:MaxNewSize=64m -Xmn32m", "-Xms512m -XX:NewRatio=1"):
            self.compare(f"-Xmx512m {options}", "NewSize MaxNewSize")
        self.assertEqual(self.probe("-Xmx512m -XX:MaxNewSize=128m -XX:NewSize=8m", "eden"), "6 96\n")

    def test_contradictions(self) -> None:
        for options, message in (("-Xms32m -XX:MinHeapSize=64m", "Incompatible minimum and initial heap sizes"),
                                 ("-XX:MinHeapSize=64m -Xmx32m", "Incompatible minimum and maximum heap sizes"),
                                 ("-XX:NewRatio=0", "NewRatio=0"), ("-XX:CompressedClassSpaceSize=1k", "must be from")):
            self.assertIn(message, self.probe(options, "flags", status=1))


class Metaspace(ProbeTest):
    def test_what_fits_on_hotspot_fits(self) -> None:
        kinds = "loaders hidden lambdas arrays methods fields code tables"
        ours, theirs = (self.probe("-XX:MaxMetaspaceSize=8m", f"fit {kinds}", vm).split() for vm in (FERMATA, HOTSPOT))
        for kind, here, there in zip(kinds.split(), map(int, ours), map(int, theirs), strict=True):
            self.assertTrue(there <= here <= 12 * there, f"{kind}: {here} fit, and {there} on HotSpot")

    def test_is_reported(self) -> None:
        text = self.probe(f"-XX:MaxMetaspaceSize=8m -agentpath:{BUILD}/tests/lib/libexhaustion_agent.so "
                          "-XX:+HeapDumpOnOutOfMemoryError -XX:OnOutOfMemoryError=pwd -XX:+ExitOnOutOfMemoryError",
                          "fit methods", status=3)
        for part in ("Heap dump file created", "exhausted 1 Metaspace\n", f"\n{self.folder}\n",
                     "Terminating due to java.lang.OutOfMemoryError: Metaspace\n"):
            self.assertIn(part, text)

    def test_first_collection_waits_for_metaspace_size(self) -> None:
        # The limit itself brings one cycle.
        for size, collects_early in (("1m", True), ("16m", False)):
            log = self.probe(f"-XX:MaxMetaspaceSize=16m -XX:MetaspaceSize={size} -Xlog:gc", "fit methods")
            self.assertEqual(log.count("Pause Initial Mark (Metadata GC Threshold)") > 1, collects_early, log)


class Dumps(ProbeTest):
    def test_overwriting_leaves_a_private_file(self) -> None:
        process = self.start()
        wide, target, link = (self.folder / name for name in ("wide", "target", "link"))
        for file in (wide, target):
            file.write_text("mine")
            file.chmod(0o666)
        link.symlink_to(target)
        self.assertIn("File exists", process.jcmd("GC.heap_dump", "link"))
        with wide.open() as earlier_reader:
            for file in (wide, link):
                self.assertIn("created", process.jcmd("GC.heap_dump", "-overwrite", file))
                self.assertEqual(file.lstat().st_mode, 0o100600)
                self.assertTrue(file.read_bytes().startswith(HPROF_START))
            self.assertEqual((earlier_reader.read(), target.read_text()), ("mine", "mine"))

    def test_a_failed_dump_leaves_the_old_one(self) -> None:
        process = self.start()
        (self.folder / "old").write_text("mine")
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (100_000, 100_000))
        self.assertIn("Dump file is incomplete: File too large", process.jcmd("GC.heap_dump", "-overwrite", "old"))
        self.assertEqual({file.name: file.read_text() for file in self.folder.iterdir()}, {"old": "mine"})

    def test_compressed_at_out_of_memory(self) -> None:
        self.probe("-Xmx16m -XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpGzipLevel=1", "exhaust", status=1)
        [file] = self.folder.glob("java_pid*.hprof.gz")
        self.assertIn(b"HPROF BLOCKSIZE=1048576\0", file.read_bytes()[:40])
        (self.folder / "plain").write_bytes(gzip.decompress(file.read_bytes()))
        self.assertEqual(self.probe("", "ran-out plain"), "<init> main\n")

    def test_exit_waits_for_the_dump(self) -> None:
        text = self.probe("-Xmx32m -XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=whole -XX:+ExitOnOutOfMemoryError",
                          "exhaust-together", status=3)
        self.assertRegex(text, r"Heap dump file created .*\nTerminating due to [^\n]*\n$")
        self.assertEqual(self.probe("", "ran-out whole").count("<init>"), 1)

    def test_around_full_collections(self) -> None:
        process = self.start("-XX:+HeapDumpBeforeFullGC", "-XX:HeapDumpPath=full", "-XX:-ExplicitGCInvokesConcurrent")
        process.ask("collect 1")
        process.jcmd("VM.set_flag HeapDumpBeforeFullGC false\nVM.set_flag HeapDumpAfterFullGC true")
        process.ask("collect 1")
        self.assertEqual({file.name: file.read_bytes()[:len(HPROF_START)] for file in self.folder.iterdir()},
                         {"full": HPROF_START, "full.1": HPROF_START})


class Tools(ToolTest):
    def test_setting_flags(self) -> None:
        process = self.start()
        tool("jinfo", "-flag", "HeapDumpPath=by-jinfo", process.pid)
        self.assertEqual(process.jcmd("VM.set_flag HeapDumpGzipLevel 12\nVM.set_flag HeapDumpGzipLevel x\n"
                                      "VM.set_flag HeapDumpGzipLevel\nVM.set_flag HeapDumpGzipLevel 3"),
                         "HeapDumpGzipLevel error: must have value in range [0...9]\n"
                         "flag value must be an integer\nflag value is missing\nCommand executed successfully\n")
        self.assertRegex(process.jcmd("VM.flags", "-all"), r"HeapDumpGzipLevel += 3 +\{manageable} \{management}\n.*\n"
                         r".*HeapDumpPath += by-jinfo +\{manageable} \{attach}\n")
        self.assertRegex(process.jcmd("VM.flags"), r"^-XX:HeapDumpGzipLevel=3 -XX:HeapDumpPath=by-jinfo -XX:Initial")

    def test_what_sigquit_prints(self) -> None:
        process = self.start("-XX:+PrintClassHistogram", "-XX:+PrintConcurrentLocks")
        process.child.send_signal(signal.SIGQUIT)
        self.assertIn("Target$Marker", process.read_until("Total"))
        process.read_until("   Locked ownable synchronizers")

    @needs_compiler
    def test_jstat(self) -> None:
        process = self.start("-XX:+ExplicitGCInvokesConcurrent", "-XX:MaxMetaspaceSize=64m", "-Xbatch")
        process.ask("collect 2")
        await_condition(lambda: jstat(process, "-gc")["CGC"] == 2)
        self.assertRegex(tool("jstat", "-gccause", process.pid), r"System\.gc\(\) +No GC")
        sizes, limits = jstat(process, "-gc"), jstat(process, "-gcmetacapacity")
        self.assertTrue(sizes["FGC"] == 0 and 0 < sizes["CCSU"] < sizes["MU"] <= sizes["MC"], sizes)
        self.assertEqual(limits["MCMX"], 65536)
        self.assertGreater(jstat(process, "-compiler")["Compiled"], 0)
        self.assertRegex(process.jcmd("GC.heap_info"), r"\n Metaspace +used [1-9]\d*K")

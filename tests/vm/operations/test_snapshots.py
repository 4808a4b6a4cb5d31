"""Heap dumps and histograms that are made while the program changes its heap."""

import contextlib
import errno
import gzip
import os
import select
import signal
import socket
import subprocess
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO
from unittest import mock

from harness import BUILD, HANG_SECONDS, Process, ToolTest, await_condition, tool
from hprof import Dump

SHORT_OF_MEMORY = "Too little memory is left"


def rounds_in(dump: Dump) -> list[int]:
    """Every round that the clerk stores, in the order in which it does."""
    accounts, rounds = (dump.arrays[dump.statics["Ledger", name]] for name in ("accounts", "rounds"))
    return [value for account, in_array in zip(accounts, rounds, strict=True)
            for value in (in_array, dump.field(account, "round"), dump.field(dump.field(account, "receipt"), "round"))]


def is_of_one_moment(rounds: list[int]) -> bool:
    return rounds == sorted(rounds, reverse=True) and rounds[0] - rounds[-1] <= 1


def children_of(process: Process) -> list[int]:
    children = []
    for status in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):
            if f"\nPPid:\t{process.pid}\n" in status.read_text():
                children.append(int(status.parent.name))
    return children


def is_running(pid: int) -> bool:
    with contextlib.suppress(OSError):
        return "\nState:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    return False


class LedgerTest(ToolTest):
    def start_ledger(self, *options: str) -> Process:
        with mock.patch.dict(os.environ, LD_PRELOAD=str(BUILD / "tests/lib/libcopy_watcher.so")):
            return self.start("-Xmx64m", *options, main="Ledger")

    def check(self, data: bytes) -> tuple[Dump, list[int]]:
        dump = Dump(data)
        rounds = rounds_in(dump)
        self.assertTrue(is_of_one_moment(rounds))
        self.assertIn(dump.statics["Ledger", "finishedRounds"], (rounds[0] - 1, rounds[-1]))
        self.assertEqual((dump.dangling(), dump.count("Ledger$InFrame")), (set(), 1))
        return dump, rounds

    @contextlib.contextmanager
    def held_dump(self, process: Process) -> Iterator[tuple[BinaryIO, Future[str]]]:
        """A dump whose snapshot is fixed. It goes to a pipe, so it writes no object until the test reads on."""
        path = self.folder / "pipe"
        os.mkfifo(path)
        with ThreadPoolExecutor() as pool, open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
            answer = pool.submit(process.jcmd, "GC.heap_dump", "-all", "-overwrite", path)
            self.assertTrue(select.select([pipe], [], [], HANG_SECONDS)[0])
            os.set_blocking(pipe.fileno(), True)
            yield pipe, answer
        path.unlink()


class Beside(LedgerTest):
    def test_program_goes_on(self) -> None:
        process = self.start_ledger()
        process.ask("listen socket")
        with self.held_dump(process) as (pipe, answer):
            later_round = int(process.ask("rounds").split()[0])
            process.ask("unload")
            process.ask("close")
            with socket.socket(socket.AF_UNIX) as client, self.assertRaises(ConnectionRefusedError):
                client.connect(str(self.folder / "socket"))
            self.assertEqual(process.ask("spawn"), "5\ndone\n")
            [reader] = children_of(process)
            os.kill(reader, signal.SIGINT)  # As a terminal does, to the whole group.
            data = pipe.read()
        self.assertIn(f"Heap dump file created [{len(data)} bytes", answer.result())
        self.assertEqual(children_of(process), [])
        dump, rounds = self.check(data)
        self.assertLess(rounds[0], later_round)
        self.assertEqual(dump.count("Ledger$Doomed"), 1)

        # The check must notice a dump that has even one value of another moment.
        process.ask("dump later.hprof all")
        later_dump, later_rounds = self.check((self.folder / "later.hprof").read_bytes())
        self.assertEqual(later_dump.count("Ledger$Doomed"), 0)
        for place in (0, 31_001, len(rounds) - 1):
            self.assertFalse(is_of_one_moment([*rounds[:place], later_rounds[place], *rounds[place + 1:]]))

    def test_each_way_to_ask(self) -> None:
        # Most of the heap is free and has pages, which the copy leaves out.
        process = self.start_ledger("-Xms64m", "-XX:+AlwaysPreTouch", "-XX:-UseTransparentHugePages",
                                    "-Xlog:safepoint:stops.log")
        process.ask("weaken")
        tool("jmap", f"-dump:live,gz=1,file={self.folder}/jmap.gz", process.pid)
        dump, _ = self.check(gzip.decompress((self.folder / "jmap.gz").read_bytes()))
        self.assertEqual(dump.count("Ledger$WeaklyHeld"), 0)
        self.assertEqual(process.ask("dump bean.hprof live"), "done\n")
        self.check((self.folder / "bean.hprof").read_bytes())
        self.assertRegex(process.jcmd("GC.class_histogram"), r" 20000 +\d+  Ledger\$Account\n")
        self.assertNotIn("GenCollectFull", (self.folder / "stops.log").read_text())
        self.assertEqual(list(self.folder.glob("noticed-*")), [])

    def test_exit_waits(self) -> None:
        process = self.start_ledger()
        with self.held_dump(process) as (pipe, _):
            process.ask("exit")
            Dump(pipe.read())
        process.child.communicate(timeout=HANG_SECONDS)
        self.assertEqual(process.child.returncode, 0)

    def test_either_process_is_killed(self) -> None:
        process = self.start_ledger()
        with self.held_dump(process) as (_, answer):
            os.kill(*children_of(process), signal.SIGKILL)
            self.assertIn("Dump file is incomplete: The process that read the heap ended with signal 9",
                          answer.result())
        with self.held_dump(process):
            [reader] = children_of(process)
            process.child.kill()
            await_condition(lambda: not is_running(reader))
        Path(f"/tmp/.java_pid{process.pid}").unlink()


class Shortages(LedgerTest):
    def leave_kilobytes(self, count: int) -> None:
        (self.folder / "draft").write_text(f"MemTotal: 9999999 kB\nMemAvailable:   {count} kB\n")
        (self.folder / "draft").replace(self.folder / "meminfo")

    def test_memory(self) -> None:
        process = self.start_ledger()
        with self.held_dump(process) as (_, answer):
            self.leave_kilobytes(4000)
            self.assertIn(f"Dump file is incomplete: {SHORT_OF_MEMORY}", answer.result())
        self.assertEqual(children_of(process), [])
        self.assertIn(SHORT_OF_MEMORY, process.ask("dump a.hprof all"))
        self.assertRegex(process.jcmd("GC.class_histogram\nGC.class_histogram -stop\nGC.heap_dump -stop a.hprof"),
                         rf"(?s)^Unable to count the objects: {SHORT_OF_MEMORY}.*Ledger\$Account.*file created")
        self.check((self.folder / "a.hprof").read_bytes())
        # What cannot be asked for again is written in a stop instead.
        self.assertIn("Heap dump file created", self.start_ledger(
            "-XX:+HeapDumpBeforeFullGC", "-XX:-ExplicitGCInvokesConcurrent").ask("unload"))

    def test_no_process(self) -> None:
        process = self.start_ledger()
        (self.folder / "refusal").write_text(str(errno.ENOMEM))
        self.assertIn(SHORT_OF_MEMORY, process.ask("dump a.hprof all"))
        (self.folder / "refusal").write_text(str(errno.EPERM))
        self.assertIn("warning: the program stood still", process.ask("dump a.hprof all"))
        Dump((self.folder / "a.hprof").read_bytes())

    def test_control_groups(self) -> None:
        def available(files: dict[str, str]) -> int:
            for name, text in files.items():
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                (self.folder / name).write_text(text + "\n")
            return int(subprocess.check_output([BUILD / "tests/bin/print_available_memory", self.folder]))

        self.assertEqual(available({"cgroup": "0::/pod/app", "v2/pod/app/memory.max": "max",
                                    "mountinfo": f"30 20 0:26 / {self.folder}/v2 rw - cgroup2 cgroup2 rw"}), -1)
        self.assertEqual(available({"v2/pod/app/memory.max": "9000", "v2/pod/app/memory.current": "8000",
                                    "v2/pod/app/memory.stat": "shmem 7\ninactive_file 200\nactive_file 30"}), 1230)
        self.assertEqual(available({"v2/pod/memory.max": "20000", "v2/pod/memory.current": "19900"}), 100)
        self.assertEqual(available({"cgroup": "4:memory:/", "v1/memory.usage_in_bytes": "2900",
                                    "mountinfo": f"31 20 0:27 / {self.folder}/v1 ro - cgroup cgroup rw,memory",
                                    "v1/memory.stat": "active_file 1\nhierarchical_memory_limit 3000\n"
                                                      "total_inactive_file 50"}), 150)

"""Starts Fermata processes and points the JDK's own tools at them."""

import contextlib
import os
import subprocess
import tempfile
import time
import unittest
import zipfile
from collections.abc import Callable
from pathlib import Path

BUILD = Path(os.environ["TOOLS_TEST_BUILD"])
JDK = Path(os.environ["JAVA_HOME"])
CLASSES = BUILD / "tests/vm/classes" / os.environ.get("TOOLS_TEST_CLASSES", "tools")
NATIVE_AGENT = BUILD / "tests/lib/libtest_agent.so"
FERMATA = [str(BUILD / "bin/fermata-java"), "-Dvm=Fermata",
           *os.environ.get("FERMATA_OPTIONS", "").split()]
HOTSPOT = [str(JDK / "bin/java"), "-Dvm=OpenJDK", "-XX:+UseSerialGC"]
QUICK_TOOL = ["-J-XX:+UseSerialGC", "-J-XX:TieredStopAtLevel=1"]
HANG_SECONDS = 200
needs_compiler = unittest.skipIf("-Xint" in FERMATA, "it is about compiled code")


def tool(name: str, *arguments: object, succeeds: bool = True) -> str:
    """Run one of the JDK's tools on HotSpot, and return all that it prints."""
    done = subprocess.run([JDK / "bin" / name, *QUICK_TOOL, *map(str, arguments)], text=True, timeout=HANG_SECONDS,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert (done.returncode == 0) == succeeds, done.stdout
    return done.stdout


def await_condition(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + HANG_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "the condition never came to hold"
        time.sleep(0.01)


class Process:
    """A program that prints "ready", and then answers each line that it reads with one that starts "done"."""

    def __init__(self, folder: Path, main: str, *options: str) -> None:
        self.child = subprocess.Popen([*FERMATA, *options, "-cp", CLASSES, main, "one", "two"], cwd=folder, text=True,
                                      stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.pid = self.child.pid
        self.opening = self.read_until("ready")

    def read_until(self, start: str) -> str:
        assert self.child.stdout
        text = ""
        for line in self.child.stdout:
            text += line
            if line.startswith(start):
                return text
        raise AssertionError(f"the process ended with {self.child.wait()} before it printed {start!r}:\n{text}")

    def ask(self, line: str) -> str:
        assert self.child.stdin
        print(line, file=self.child.stdin, flush=True)
        return self.read_until("done")

    def jcmd(self, *words: object, succeeds: bool = True) -> str:
        return tool("jcmd", self.pid, *words, succeeds=succeeds).removeprefix(f"{self.pid}:\n")

    def finish(self, line: str = "exit") -> str:
        return self.child.communicate(line + "\n", timeout=HANG_SECONDS)[0]

    def close(self) -> None:
        if self.child.returncode is None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.finish()
            self.child.kill()


class ToolTest(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="fermata-tools-")))

    def start(self, *options: str, main: str = "Target") -> Process:
        process = Process(self.folder, main, *options)
        self.addCleanup(process.close)
        return process

    def run_java(self, *arguments: str, vm: list[str] = FERMATA, status: int = 0) -> str:
        done = subprocess.run([*vm, "-cp", CLASSES, *arguments], cwd=self.folder, text=True, timeout=HANG_SECONDS,
                              stdin=subprocess.DEVNULL, capture_output=True)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + (done.stderr if status else "")

    def java_agent(self) -> Path:
        """A jar with only a manifest: the agent's class is on the class path."""
        path = self.folder / "agent.jar"
        with zipfile.ZipFile(path, "w") as jar:
            jar.writestr("META-INF/MANIFEST.MF", "Premain-Class: Agent\nAgent-Class: Agent\n"
                         "Can-Redefine-Classes: true\nCan-Retransform-Classes: true\n"
                         "Can-Set-Native-Method-Prefix: true\n")
        return path

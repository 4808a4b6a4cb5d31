"""The attach socket, with clients that misbehave."""

import os
import pwd
import socket
from pathlib import Path

from harness import HANG_SECONDS, ToolTest, await_condition


def request(*parts: str, version: str = "1") -> bytes:
    return "".join(part + "\0" for part in (version, *parts, "", "", "")[:5]).encode()


class Attach(ToolTest):
    def setUp(self) -> None:
        super().setUp()
        self.process = self.start("-XX:+StartAttachListener")
        self.path = Path(f"/tmp/.java_pid{self.process.pid}")
        await_condition(self.path.exists)

    def connect(self, message: bytes = b"") -> socket.socket:
        client = self.enterContext(socket.socket(socket.AF_UNIX))
        client.connect(str(self.path))
        client.settimeout(HANG_SECONDS)
        if message:
            client.sendall(message)
        return client

    def reply_to(self, message: bytes) -> str:
        return self.connect(message).makefile().read()

    def test_bad_requests(self) -> None:
        self.assertEqual(self.reply_to(request("jcmd", "help", version="2")), "101\n")
        self.assertEqual(self.connect(b"1\0" + b"x" * 20_000).makefile().readline(), "-1\n")
        for parts, complaint in [
                (["dance"], "Operation dance not recognized!"),
                (["jcmd", "VM.dance"], "Unknown diagnostic command"),
                (["jcmd", "GC.run now"], "Unknown argument 'now'"),
                (["jcmd", "GC.heap_dump"], "'filename' is mandatory"),
                (["jcmd", "GC.heap_dump 'a"], "quote is not closed"),
                (["jcmd", "GC.heap_dump -gz=10 a"], "out of range"),
                (["jcmd", "Thread.print -l=perhaps"], "true or false"),
                (["jcmd", "VM.log what=nonsense"], "Invalid tag 'nonsense'"),
                (["jcmd", "VM.log what=gc output=absent/gc.log"], "Error opening log file"),
                (["inspectheap", "-some"], "Invalid argument"),
                (["dumpheap"], "No dump file"),
                (["setflag", "HeapDumpOnOutOfMemoryError", "7"], "must be a boolean"),
                (["load", "absent", "false"], "absent was not loaded")]:
            reply = self.reply_to(request(*parts))
            self.assertTrue(reply.startswith("-1\n") and complaint in reply, reply)

    def test_clients_that_stall_or_leave(self) -> None:
        self.process.ask("deep 40")
        for _ in range(40):  # More than the VM keeps.
            self.connect(b"1\0jcmd")
        self.connect(request("threaddump")).close()
        # This reply is far larger than a socket's buffer.
        stalled = self.connect(request("threaddump"))
        self.assertEqual(stalled.recv(2), b"0\n")
        self.assertEqual(self.reply_to(request("jcmd", "GC.run")), "0\n")
        self.process.ask("collect 1")
        self.assertGreater(stalled.makefile().read().count("Target.descend"), 40 * 500)

    def test_socket_comes_back(self) -> None:
        self.path.unlink()
        self.assertIn("Fermata", self.process.jcmd("VM.version"))

    def test_only_the_same_user(self) -> None:
        status = self.path.stat()
        self.assertEqual((status.st_uid, status.st_mode & 0o777), (os.geteuid(), 0o600))
        if os.geteuid() == 0:  # Only root can be another user, and so reach the second guard.
            self.path.chmod(0o666)
            os.seteuid(pwd.getpwnam("nobody").pw_uid)
            try:
                stranger = self.connect()
            finally:
                os.seteuid(0)
            self.assertEqual(stranger.recv(1), b"")

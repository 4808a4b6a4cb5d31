"""The commands that only jcmd has, and the flags that go with commands. cases/management has the bean."""

import re

from harness import ToolTest


class Commands(ToolTest):
    def test_management_agent(self) -> None:
        process = self.start("-Djava.rmi.server.hostname=127.0.0.1", main="Ledger")
        start = ("ManagementAgent.start jmxremote.host=127.0.0.1 jmxremote.port=0 jmxremote.ssl=false "
                 "jmxremote.authenticate='false'")
        status = "ManagementAgent.status"
        before, started, stopped = process.jcmd(
            "\n".join([status, start, status, "ManagementAgent.stop", status])).split("Agent: ")[1:]
        self.assertRegex(before, r"^disabled\n")
        self.assertRegex(started, r"Connection Type: remote\n(.*\n)*?Host +: 127\.0\.0\.1\n")
        self.assertNotIn("remote\n", stopped)

    def test_native_memory_flags(self) -> None:
        process = self.start(main="Ledger")
        self.assertEqual(process.jcmd("VM.native_memory summary"), "Native memory tracking is not enabled\n")
        self.assertIn("expecting -XX:NativeMemoryTracking=[off|summary|detail]",
                      self.run_java("-XX:NativeMemoryTracking=on", "Ledger", status=1))
        text = self.run_java("-Xmx64m", "-XX:NativeMemoryTracking=detail", "-XX:+UnlockDiagnosticVMOptions",
                             "-XX:+PrintNMTStatistics", "Ledger")
        self.assertIn(" Java Heap (reserved=65536KB, ", text)
        total, *parts = map(int, re.findall(r"(?m)^(?:Total: |-.*\()reserved=\d+KB, committed=(\d+)KB", text))
        self.assertAlmostEqual(total, sum(parts), delta=len(parts))

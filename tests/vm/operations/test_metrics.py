"""Reading a metric stops nobody."""

import re

from harness import ToolTest

# What the collector and the compiler do for any program.
UNASKED = {"GenCollectForAllocation", "InitialMark", "Remark", "Defragment", "ScanStack", "Cleanup", "Deoptimize"}


class Scrapes(ToolTest):
    def test_stops_and_handshakes_are_counted(self) -> None:
        self.assertEqual(self.run_java("-Xlog:safepoint,handshake:stops.log", "Scrapes"),
                         "parked WAITING by blocked\nblocked BLOCKED by parked\n")
        names = re.findall(r'(?:Safepoint|Handshake) "([^"]+)"', (self.folder / "stops.log").read_text())
        self.assertEqual([name for name in names if name not in UNASKED], ["ThreadDump"])

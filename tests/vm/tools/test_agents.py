"""Java agents and native agents. HotSpot is the oracle wherever it can be."""

from harness import HOTSPOT, NATIVE_AGENT, ToolTest, needs_compiler

ASM = "--add-exports=java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED"


class Agents(ToolTest):
    def compare_with_hotspot(self, *arguments: str, variants: tuple[str, ...] = ("-Xint", "-Xbatch")) -> str:
        expected = self.run_java(*arguments, vm=HOTSPOT)
        for variant in variants:
            self.assertEqual(self.run_java(variant, *arguments), expected, variant)
        return expected

    def test_java_agent(self) -> None:
        output = self.compare_with_hotspot(f"-javaagent:{self.java_agent()}=hello", ASM, "Redefinitions",
                                           variants=("-Xint", "-Xbatch", "-XX:CompileThreshold=1"))
        self.assertIn("the running frame said: old-1 old-2", output)

    def test_redefinition_while_threads_link(self) -> None:
        self.assertEqual(self.run_java(f"-javaagent:{self.java_agent()}", "-Xmn1m", ASM, "RedefinitionStorm"),
                         "consistent\n")

    @needs_compiler
    def test_discarded_code_is_reused_before_the_cache_is_full(self) -> None:
        output = self.run_java(f"-javaagent:{self.java_agent()}", "-Xbatch", "-XX:ReservedCodeCacheSize=4m",
                               "-Xlog:safepoint", ASM, "RedefinitionStorm")
        self.assertGreater(output.count('"RecycleCode"'), 3)

    @needs_compiler
    def test_attached_agent_changes_an_inlined_method(self) -> None:
        process = self.start("-Xbatch", "-XX:+PrintCompilation", main="HotLoop")
        compiled = process.ask("until compiled")
        self.assertRegex(process.opening + compiled, r"HotLoop::loop")
        self.assertEqual(process.jcmd("JVMTI.agent_load", self.java_agent(), "HotLoop$Answer"), "return code: 0\n")
        self.assertIn("the loop saw 2\n", process.ask("until changed"))

    def test_single_steps_and_breakpoints(self) -> None:
        output = self.compare_with_hotspot(f"-agentpath:{NATIVE_AGENT}", "Stepping")
        self.assertGreater(output.count("step "), 150)
        self.assertEqual(output.count("breakpoint "), 3)

    def test_events_threads_and_classes(self) -> None:
        output = self.compare_with_hotspot(f"-agentpath:{NATIVE_AGENT}=events", "Inspection")
        self.assertTrue(output.endswith("VMDeath\nAgent_OnUnload\n"), output)

    def test_what_is_not_built(self) -> None:
        process = self.start()
        self.assertEqual(process.jcmd("JVMTI.agent_load", NATIVE_AGENT, "options"), "return code: 0\n")
        self.assertIn("attached with options: JVMTI_ERROR_NOT_AVAILABLE JVMTI_ERROR_NOT_AVAILABLE "
                      "JVMTI_ERROR_MUST_POSSESS_CAPABILITY\n", process.finish())

    def test_failures_to_load(self) -> None:
        self.assertIn("Could not find agent library absent", self.run_java("-agentlib:absent", "Target", status=1))
        self.assertIn("agent library failed to init: instrument",
                      self.run_java("-javaagent:absent.jar", "Target", status=1))
        process = self.start("-XX:-EnableDynamicAgentLoading")
        self.assertIn("not enabled", process.jcmd("JVMTI.agent_load", NATIVE_AGENT))

// Runs the VM that runs this test once more.
import java.util.*;

final class ChildVm {
  static void run(String... arguments) throws Exception {
    run(Map.of(), arguments);
  }

  static void run(Map<String, String> environment, String... arguments) throws Exception {
    List<String> command = new ArrayList<>(List.of(ProcessHandle.current().info().command().get(), "-cp",
        System.getProperty("java.class.path"), "--add-exports=java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED"));
    command.addAll(List.of(arguments));
    ProcessBuilder builder = new ProcessBuilder(command).inheritIO();
    builder.environment().putAll(environment);
    int status = builder.start().waitFor();
    if (status != 0) throw new AssertionError("status " + status + " from " + command);
  }
}

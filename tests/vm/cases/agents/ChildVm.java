// Runs the VM that runs this test once more.
import java.util.ArrayList;
import java.util.List;

final class ChildVm {
  static void run(String... arguments) throws Exception {
    List<String> command = new ArrayList<>(List.of(ProcessHandle.current().info().command().get(), "-cp",
        System.getProperty("java.class.path")));
    command.addAll(List.of(arguments));
    int status = new ProcessBuilder(command).inheritIO().start().waitFor();
    if (status != 0) throw new AssertionError("status " + status + " from " + command);
  }
}

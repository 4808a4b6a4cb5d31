// A session of the JDK's own debugger, which is given each command once it has answered the last.
// labels: slow
import java.io.*;
import java.util.*;

public class Jdb {
  static class Program {
    int[] numbers = {1, 2, 3};

    int sum(int start) {
      int total = start;
      for (int number : numbers) total += number;
      return total;
    }

    public static void main(String[] arguments) {
      Program program = new Program();
      System.exit(program.sum(10) + Integer.parseInt("x"));
    }
  }

  static BufferedReader answers;

  // Up to a prompt that names a thread, which jdb gives only while the program stands still.
  static String answer() throws IOException {
    StringBuilder text = new StringBuilder();
    for (int next; !text.toString().matches("(?s).*main\\[\\d\\] ") && (next = answers.read()) >= 0; ) text.append((char) next);
    // Ids differ, and jdb's other prompt comes at no fixed place.
    return text.toString().replace("> ", "").replaceAll("id=\\d+", "id").replaceAll("\\s+", " ");
  }

  public static void main(String[] arguments) throws Exception {
    Process program = new ProcessBuilder(ProcessHandle.current().info().command().get(), "-cp", System.getProperty("java.class.path"),
        "-Xdebug", "-Xrunjdwp:transport=dt_socket,server=y,address=127.0.0.1:0", "Jdb$Program").start();
    String port = program.inputReader().readLine().replaceAll(".*: ", "");
    Process jdb = new ProcessBuilder(System.getProperty("java.home") + "/bin/jdb", "-J-XX:TieredStopAtLevel=1", "-attach", "127.0.0.1:" + port)
        .redirectErrorStream(true).start();
    try (PrintStream commands = new PrintStream(jdb.getOutputStream(), true)) {
      answers = jdb.inputReader();
      answer();
      for (String command : List.of("stop in Jdb$Program.sum", "cont", "where", "locals", "next", "set total = 100", "print this.sum(total) + 1",
          "dump this.numbers", "step", "step up", "clear Jdb$Program.sum", "cont", "where", "up 2", "print program.numbers.length")) {
        commands.println(command);
        System.out.println(command + ": " + answer());
      }
    } finally {
      jdb.destroyForcibly();
      program.destroyForcibly();
    }
  }
}

// The chain of frame pointers that `perf record -g` follows, with the names that it finds in the perf map.
// fermata: -XX:+PreserveFramePointer -Xbatch -XX:-Inline -XX:CompileThreshold=20 -XX:Tier4InvocationThreshold=20 -XX:CompileCommand=exclude,FramePointers::interpreted -XX:CompileCommand=quiet
import java.lang.management.ManagementFactory;
import java.nio.file.*;
import java.util.*;
import javax.management.ObjectName;

public class FramePointers {
  /** Return addresses, the youngest first. */
  static native void follow(long[] addresses);

  static long[] addresses = new long[12];

  static void fail(int round) {
    if (round % 2 == 0) throw new IllegalStateException();
  }

  static void inner() {
    follow(addresses);
  }

  static void middle(int round) {
    try {
      fail(round);
    } catch (IllegalStateException e) {
      inner();
    }
  }

  static void outer(int round) {
    middle(round);
  }

  static void outermost(int round) {
    interpreted(round);
  }

  static void interpreted(int round) {
    outer(round);
  }

  public static void main(String[] arguments) throws Exception {
    System.loadLibrary("FramePointers");
    for (int round = 0; round < 2000; round++) outermost(round);
    Path map = Path.of("perf.map").toAbsolutePath();
    ManagementFactory.getPlatformMBeanServer().invoke(new ObjectName("com.sun.management:type=DiagnosticCommand"), "compilerPerfmap",
        new Object[] {new String[] {map.toString()}}, new String[] {String[].class.getName()});
    List<String[]> entries = Files.readAllLines(map).stream().map(line -> line.split(" ")).toList();
    List<String> names = new ArrayList<>();
    for (long address : addresses) {
      for (String[] entry : entries) {
        if (Long.compareUnsigned(address - Long.parseLong(entry[0], 16), Long.parseLong(entry[1], 16)) < 0) names.add(entry[2]);
      }
    }
    System.out.println(names.subList(0, 6));
  }
}

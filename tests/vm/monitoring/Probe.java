// Does what its first argument says, for test_monitoring.py.
import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.VMOption;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

public class Probe {
  static void printFlag(String name) {
    VMOption option = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).getVMOption(name);
    System.out.println(name + " " + option.getValue() + " " + option.getOrigin() + " " + option.isWriteable());
  }

  static void printEden() {
    for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
      if (pool.getName().equals("Eden Space"))
        System.out.println((pool.getUsage().getCommitted() >> 20) + " " + (pool.getUsage().getMax() >> 20));
    }
  }

  static void exhaustHeap() {
    List<byte[]> kept = new ArrayList<>();
    for (;;) kept.add(new byte[10_000]);
  }

  static void printStackThatRanOut(String path) throws Exception {
    Hprof dump = new Hprof(Files.readAllBytes(Path.of(path)));
    for (List<String> stack : dump.stacksByThread.values()) {
      if (stack.contains("exhaustHeap")) System.out.println(stack.get(0) + " " + stack.get(stack.size() - 1));
    }
  }

  public static void main(String[] arguments) throws Exception {
    List<String> words = Arrays.asList(arguments).subList(1, arguments.length);
    switch (arguments[0]) {
      case "flags" -> words.forEach(Probe::printFlag);
      case "arguments" -> System.out.println(ManagementFactory.getRuntimeMXBean().getInputArguments());
      case "eden" -> printEden();
      case "fit" -> {
        for (String kind : words) System.out.println(MetaspaceLeaks.countFitting(kind));
      }
      case "exhaust" -> exhaustHeap();
      case "exhaust-together" -> {
        for (int i = 0; i < 8; i++) new Thread(Probe::exhaustHeap).start();
      }
      case "ran-out" -> printStackThatRanOut(words.get(0));
      default -> throw new IllegalArgumentException(arguments[0]);
    }
  }
}

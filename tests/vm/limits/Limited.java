// Work for a VM under a limit.
import static java.lang.management.ManagementFactory.getOperatingSystemMXBean;

import com.sun.management.UnixOperatingSystemMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BrokenBarrierException;
import java.util.concurrent.CyclicBarrier;

public class Limited {
  static volatile Object sink;

  /** Threads, monitors, compiled code, and objects of each kind of space. */
  static void work() throws Exception {
    List<Object> kept = new ArrayList<>();
    for (int i = 0; i < 200_000; i++) kept.add(i % 10_000 == 0 ? new byte[100_000] : "number " + i);
    System.gc();
    Waits.start("worker", () -> {
      synchronized (kept) {
        kept.wait(1);
      }
    }).join();
    System.out.println("kept " + kept.size());
  }

  /** How much of the heap's limit can be used, in arrays of one size. */
  static void fill(int size) {
    List<Object> kept = new ArrayList<>();
    try {
      for (;;) kept.add(new byte[size]);
    } catch (OutOfMemoryError full) {
      long bytes = (long) kept.size() * size;
      kept.clear();
      System.out.println(bytes > Runtime.getRuntime().maxMemory() * 0.8 ? "filled" : "only " + bytes);
    }
  }

  static void startThreads(int count) throws Exception {
    CyclicBarrier all = new CyclicBarrier(count + 1);
    for (int i = 0; i < count; i++) {
      Thread thread = new Thread(() -> {
        try {
          all.await();
        } catch (InterruptedException | BrokenBarrierException impossible) {
          throw new AssertionError(impossible);
        }
      });
      thread.setDaemon(true);
      thread.start();
    }
    all.await();
    System.out.println("started " + count);
  }

  /** What mlockall would make resident, and strict overcommit would count. */
  static long writableMebibytes() throws Exception {
    String line = Files.readAllLines(Path.of("/proc/self/status")).stream().filter(l -> l.startsWith("VmData")).findAny().get();
    return Long.parseLong(line.replaceAll("\\D", "")) >> 10;
  }

  public static void main(String[] args) throws Exception {
    switch (args[0]) {
      case "work" -> work();
      case "fill" -> fill(Integer.parseInt(args[1]));
      case "threads" -> startThreads(Integer.parseInt(args[1]));
      case "files" -> System.out.println(((UnixOperatingSystemMXBean) getOperatingSystemMXBean()).getMaxFileDescriptorCount());
      case "max" -> System.out.println(Runtime.getRuntime().maxMemory() >> 20);
      case "writable" -> {
        work();
        System.out.println("below " + args[1] + ": " + (writableMebibytes() < Long.parseLong(args[1])));
      }
      default -> throw new IllegalArgumentException(args[0]);
    }
  }
}

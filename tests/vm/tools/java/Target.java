import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** A process for tools to look at, which does what each line of its input says. */
public class Target {
  static class Base {
    long inherited;
  }

  static class Marker extends Base {
    int number;
    double weight = 2.5;
    boolean isLast;
  }

  static class Left {}

  static class Right {}

  static class Disposable {}

  static Marker[] markers = new Marker[1234];
  static final byte[] ballast = new byte[3 << 20];
  static final ReentrantLock held = new ReentrantLock();
  static volatile long spins;
  static Thread spinner;

  static void lockBoth(Object first, Object second, CountDownLatch bothHoldOne) throws InterruptedException {
    synchronized (first) {
      bothHoldOne.countDown();
      bothHoldOne.await();
      synchronized (second) {
        throw new AssertionError("no deadlock");
      }
    }
  }

  static void deadlock() {
    Object left = new Left(), right = new Right();
    CountDownLatch latch = new CountDownLatch(2);
    Thread one = Waits.start("left", () -> lockBoth(left, right, latch));
    Waits.until(Waits.start("right", () -> lockBoth(right, left, latch)), Thread.State.BLOCKED);
    Waits.until(one, Thread.State.BLOCKED);
  }

  static void spin() {
    for (;;) spins++;
  }

  static void descend(int depth) {
    if (depth > 0) descend(depth - 1);
    for (;;) LockSupport.park();
  }

  static void exhaust() {
    try {
      for (List<long[]> hoard = new ArrayList<>(); ; ) hoard.add(new long[1000]);
    } catch (OutOfMemoryError expected) {
      // The hoard is gone with its frame.
    }
  }

  static void internAndDrop(int count) {
    String[] strings = new String[count];
    for (int i = 0; i < count; i++) strings[i] = Integer.toString(i).intern();
  }

  static void defineAndDrop() {
    new ClassLoader() {
      {
        byte[] bytes = ClassFiles.read("Target$Disposable");
        defineClass(null, bytes, 0, bytes.length);
      }
    };
  }

  static void obey(String command, String argument) throws Exception {
    int count = argument.matches("\\d+") ? Integer.parseInt(argument) : 0;
    switch (command) {
      case "collect" -> {
        for (int i = 0; i < count; i++) System.gc();
      }
      case "deadlock" -> deadlock();
      case "deep" -> {
        for (int i = 0; i < count; i++) Waits.until(Waits.start("deep", () -> descend(500)), Thread.State.WAITING);
      }
      case "drop" -> markers = null;
      case "dump" -> ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(argument, true);
      case "exhaust" -> exhaust();
      case "exit" -> System.exit(0);
      case "halt" -> Runtime.getRuntime().halt(0);
      case "inflate" -> {
        for (int i = 0; i < count; i++) Rounds.inflate(new Object(), 300);
      }
      case "intern" -> {
        internAndDrop(count);
        System.gc();
      }
      case "spin" -> {
        spinner = Waits.start("spinner", Target::spin);
        while (spins == 0) Thread.yield();
      }
      case "trace" -> spinner.getStackTrace();
      case "unload" -> {
        defineAndDrop();
        System.gc();
      }
      default -> throw new IllegalArgumentException(command);
    }
  }

  public static void main(String[] arguments) throws Exception {
    Checks.checkVm();
    for (int i = 0; i < markers.length; i++) {
      Marker marker = markers[i] = new Marker();
      marker.number = i;
      marker.inherited = -i;
      marker.isLast = i == markers.length - 1;
    }
    ballast[ballast.length - 1] = 7;
    held.lock();
    System.out.println("ready");
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null && !line.equals("return"); System.out.println("done")) {
      String[] words = line.split(" ");
      obey(words[0], words[words.length - 1]);
    }
  }
}

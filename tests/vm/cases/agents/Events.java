// Several environments hear of the same events: their order, their independence, and how early they begin.
// options: -agentlib:Events -Xlog:disable
import java.io.IOException;
import java.nio.file.*;
import java.util.concurrent.atomic.AtomicInteger;

public class Events {
  static class Watched {
    static String text() {
      return "marks: -----";
    }
  }

  static class WatchedByOneThread {}

  static class WatchedByAnother {}

  static class WatchedLast {}

  static class Contended {
    static {
      System.out.println("initialized after the event: " + isEventOver);
    }
  }

  static Thread rival;
  static volatile boolean isEventOver;

  static native int kernelThread();

  static boolean isAsleep(int kernelThread) {
    try {
      return Files.readString(Path.of("/proc/self/task/" + kernelThread + "/stat")).contains(") S ");
    } catch (IOException absent) {
      return false;
    }
  }

  // The agent calls this from ClassPrepare. The rival can only end, or go to sleep in the VM.
  static void raceForContended() {
    AtomicInteger id = new AtomicInteger();
    rival = Waits.start("rival", () -> {
      id.set(kernelThread());
      new Contended();
    });
    Waits.until(() -> !rival.isAlive() || isAsleep(id.get()));
    isEventOver = true;
  }

  static native void retransform(Class<?> type);

  static native void watchOnlyThisThread();

  static native void disposeDuringNextEvent();

  static native void breakIn(Class<?> type);

  static native void limitAddressSpace(long bytesLeft);

  static void outer() {}

  static void inner() {}

  public static void main(String[] arguments) throws Exception {
    System.out.println(Watched.text());
    for (int i = 0; i < 2; i++) {
      retransform(Watched.class);
      System.out.println(Watched.text());
    }
    watchOnlyThisThread();
    new WatchedByOneThread();
    Waits.start("another", () -> new WatchedByAnother()).join();
    disposeDuringNextEvent();
    new WatchedLast();

    new Contended();
    rival.join();

    breakIn(Events.class);
    outer();
    Report.kind("too large", () -> new int[Integer.MAX_VALUE]);
    Report.kind("too deep", () -> {
      limitAddressSpace(1L << 28);
      new Thread(null, null, "huge", 1L << 29).start();
      return "started";
    });
  }
}

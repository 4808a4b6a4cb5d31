// C threads that end while attached, or that use the VM in the destructors of their thread keys.
// options: -Xmx128m -Xmn2m
// fermata:
// fermata: -Xlog:safepoint:file=stops.log -XX:SafepointPoll=thread-page
// arguments: stays destructors
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

public class ExitingThreads {
  static { System.loadLibrary("ExitingThreads"); }

  /**
   * Starts C threads, each of which attaches, calls back and returns, and waits for them. In the given round of
   * destructors, unless that is 0, each calls back again and detaches; and then attaches once more if asked.
   * The result is the number of things that went wrong.
   */
  static native int runThreads(int count, int round, boolean attachesAgain);

  static final AtomicInteger calls = new AtomicInteger();
  static volatile Object sink;
  static volatile Thread last;

  static int[] callback() {
    calls.incrementAndGet();
    last = Thread.currentThread();
    for (int i = 0; i < 200; i++) sink = new byte[1000];
    return new int[] {42};
  }

  static void stays() {
    for (int round = 0; round < 8; round++) {
      runThreads(round + 1, 0, false);
      List<byte[]> kept = new ArrayList<>();
      for (int i = 0; i < 20_000; i++) kept.add(new byte[1000]);
      sink = kept;
      System.gc();
    }
    List<Object> filler = new ArrayList<>();
    try {
      for (;;) filler.add(new long[1000]);
    } catch (OutOfMemoryError afterFullCollections) {
      filler.clear();
    }
    System.out.println(last.getState() + " with frames: " + Thread.getAllStackTraces().get(last).length);
  }

  static void destructors() {
    for (int round = 1; round <= 4; round++) {
      for (boolean attachesAgain : new boolean[] {false, true}) {
        int faults = 0;
        for (int i = 0; i < 10; i++) faults += runThreads(8, round, attachesAgain);
        System.out.println("round " + round + ": " + faults + " faults, " + last.getState());
      }
    }
  }

  public static void main(String[] args) {
    if (args[0].equals("stays")) stays();
    else destructors();
    System.out.println("calls: " + calls);
  }
}

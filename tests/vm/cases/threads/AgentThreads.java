// JVMTI's view of threads in each state, and its raw monitors.
// options: -agentlib:AgentThreads
// fermata:
// fermata: -XX:+SafepointALot -XX:CollectEvery=500
import static java.lang.Thread.State.*;

import java.util.List;

public class AgentThreads {
  static final int inNative = 0x400000;
  static volatile boolean hasEntered;

  static native int state(Object thread);
  static native int suspend(Object thread);
  static native int resume(Object thread);
  static native int suspendListed(Object thread);
  static native int frameCount(Object thread);
  static native int trace(Object thread, int start, int capacity);
  static native int locate(Object thread, int depth);
  static native int framesAmong(Object thread, boolean all, int depth);

  static native int create(int monitor);
  static native int destroy(int monitor);
  static native int enter(int monitor);
  static native int exit(int monitor);
  static native int signal(int monitor);
  static native int await(int monitor, long milliseconds);
  static native int enterOtherMemory(int filling);

  static String stateOf(Object thread) {
    int state = state(thread);
    return state < 0 ? "" + state : "0x" + Integer.toHexString(state & ~inNative);
  }

  static void describe(String label, Object thread) {
    int frames = Math.max(frameCount(thread), 1);
    // With two errors at once, the specification allows either, and later HotSpots give the other.
    boolean isOldest = Runtime.version().feature() == 17;
    Object live = isOldest || frameCount(thread) >= 0 ? thread : null;
    System.out.println(label + ": " + stateOf(thread) + " frames " + frameCount(thread) + " traces "
        + List.of(trace(thread, 0, 4), trace(thread, 0, 0), trace(live, 0, -1), trace(thread, -1, 4),
            trace(thread, 99, 4), trace(thread, -99, 4), trace(thread, -frames, 1), trace(thread, frames, 1))
        + " places " + List.of(locate(thread, 0), locate(live, -1), locate(thread, frames)) + " among "
        + List.of(framesAmong(thread, false, 2), framesAmong(thread, true, 2), framesAmong(thread, true, -1)));
    if (thread == null && !isOldest) return;
    System.out.println("  resume " + resume(thread) + (thread == null ? "" : " suspend " + suspend(thread) + " "
        + stateOf(thread) + " again " + suspend(thread) + " " + suspendListed(thread) + " resume "
        + resume(thread)));
  }

  static void states() throws Exception {
    Object lock = new Object();
    Thread thread = new Thread(() -> {
      synchronized (lock) {
        try {
          lock.wait();
        } catch (InterruptedException unexpected) {
          throw new AssertionError(unexpected);
        }
      }
    });
    describe("null", null);
    describe("no thread", lock);
    describe("new", thread);
    thread.start();
    describe("waiting", Waits.until(thread, WAITING, "wait"));
    synchronized (lock) {
      lock.notify();
      describe("notified", thread);
    }
    Waits.join(thread);
    describe("ended", thread);
  }

  // Returns once the thread has let go of the monitor in order to wait.
  static Thread rawWaiter(String label) {
    hasEntered = false;
    Thread thread = Waits.start(label, () -> {
      enter(0);
      enter(0);
      hasEntered = true;
      System.out.println(label + ": " + await(0, 0) + " flag " + Thread.interrupted() + " exits "
          + List.of(exit(0), exit(0), exit(0)));
    });
    Waits.until(() -> hasEntered);
    enter(0);
    exit(0);
    return thread;
  }

  static void rawMonitors() throws Exception {
    System.out.println("no monitor: " + enter(0) + " " + enterOtherMemory(0));
    create(0);
    System.out.println("unowned: " + List.of(exit(0), signal(0), await(0, 1)));
    enter(0);
    System.out.println("timeout: " + await(0, 1));
    Thread.currentThread().interrupt();
    System.out.println("interrupted before: " + await(0, 0) + " flag " + Thread.interrupted());
    exit(0);

    Thread interrupted = rawWaiter("interrupted"), notified = rawWaiter("notified");
    interrupted.interrupt();
    Waits.join(interrupted);
    enter(0);
    signal(0);
    exit(0);
    Waits.join(notified);

    Waits.Task pass = () -> {
      enter(0);
      exit(0);
    };
    enter(0);
    Thread first = Waits.until(Waits.start("first", pass), RUNNABLE, "enter");
    Thread second = Waits.until(Waits.start("second", pass), RUNNABLE, "enter");
    suspend(first);
    exit(0);
    Waits.join(second, Waits.start("third", pass));
    resume(first);
    Waits.join(first);

    create(1);
    enter(1);
    Waits.join(Waits.start("other", () -> System.out.println("destroy another's: " + destroy(1))));
    System.out.println("destroy: " + destroy(1));
  }

  public static void main(String[] arguments) throws Exception {
    states();
    rawMonitors();
  }
}

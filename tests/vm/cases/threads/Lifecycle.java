// Operations on a thread that is new, has only just started, or has ended.
// options: -Xlog:disable
// fermata:
// fermata: -XX:+SafepointALot -XX:CollectEvery=500
import java.lang.management.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;
import java.util.function.*;

@SuppressWarnings("removal")
public class Lifecycle {
  static final com.sun.management.ThreadMXBean bean =
      (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
  static final int rounds = 100;

  static void describe(String label, Thread thread) throws Exception {
    long id = thread.getId();
    thread.join();
    System.out.println(label + ": " + thread.getState() + " alive " + thread.isAlive() + " interrupted "
        + thread.isInterrupted() + " " + thread.getName() + " " + thread.getPriority() + " frames "
        + thread.getStackTrace().length + " listed " + Thread.getAllStackTraces().containsKey(thread) + " "
        + bean.getThreadInfo(id) + " " + bean.getThreadCpuTime(id) + " " + bean.getThreadUserTime(id) + " "
        + bean.getThreadAllocatedBytes(id) + " in a group " + (thread.getThreadGroup() != null));
  }

  static void beforeAndAfter(String label, Consumer<Thread> operation) throws Exception {
    Thread thread = new Thread(() -> {
      System.out.println("  runs, interrupted " + Thread.currentThread().isInterrupted());
    }, "subject");
    operation.accept(thread);
    describe(label + " when new", thread);
    thread.start();
    Waits.join(thread);
    operation.accept(thread);
    describe(label + " when ended", thread);
  }

  // The operation comes before the new thread has had a processor, as a rule.
  static void atOnce(String label, Runnable body, Predicate<Thread> holds) throws Exception {
    int count = 0;
    for (int round = 0; round < rounds; round++) {
      Thread thread = new Thread(body);
      thread.start();
      if (holds.test(thread)) count++;
      thread.interrupt();
      Waits.join(thread);
    }
    System.out.println(label + " at once: " + count);
  }

  static void awaitInterrupt() {
    while (!Thread.currentThread().isInterrupted()) LockSupport.park();
  }

  static boolean ends(Thread thread) {
    Waits.until(thread, Thread.State.TERMINATED);
    return true;
  }

  static void justStarted() throws Exception {
    Runnable stay = Lifecycle::awaitInterrupt;
    rehearse(stay);
    long began = System.nanoTime();
    LongPredicate isPlausible = time -> time >= 0 && time <= System.nanoTime() - began;
    atOnce("processor time", stay, thread -> isPlausible.test(bean.getThreadCpuTime(thread.getId())));
    atOnce("user time", stay, thread -> bean.getThreadUserTime(new long[] {thread.getId()})[0] >= 0);
    atOnce("allocation", stay, thread -> bean.getThreadAllocatedBytes(thread.getId()) >>> 16 == 0);
    atOnce("info", stay, thread -> bean.getThreadInfo(thread.getId()).getBlockedCount() == 0);
    atOnce("listing", stay, thread -> thread.isAlive() && Thread.getAllStackTraces().containsKey(thread));
    atOnce("unpark", LockSupport::park, thread -> {
      LockSupport.unpark(thread);
      return ends(thread);
    });
    if (!Checks.CAN_STOP_THREADS) return;
    atOnce("stop", () -> {
      while (true) Thread.yield();
    }, thread -> {
      thread.stop();
      return ends(thread) && thread.getThreadGroup() == null;
    });
    atOnce("suspend", stay, thread -> {
      thread.suspend();
      boolean isSuspended = bean.getThreadInfo(thread.getId()).isSuspended();
      thread.resume();
      return isSuspended;
    });
  }

  // Links what the threads run, so that none of them allocates or blocks for that.
  static void rehearse(Runnable stay) {
    Thread.currentThread().interrupt();
    stay.run();
    LockSupport.park();
    Thread.interrupted();
  }

  static void counts() throws Exception {
    int live = bean.getThreadCount(), daemons = bean.getDaemonThreadCount(), stale = 0;
    for (int round = 0; round < 10 * rounds; round++) {
      Thread thread = Waits.start("brief", () -> {});
      while (thread.isAlive()) Thread.yield();
      if (bean.getThreadCount() != live || bean.getDaemonThreadCount() != daemons) stale++;
    }
    System.out.println("counted after their end: " + stale);
  }

  static void failedStart() throws Exception {
    Thread thread = new Thread(null, () -> {}, "huge", Long.MAX_VALUE);
    bean.resetPeakThreadCount();
    long started = bean.getTotalStartedThreadCount();
    int live = bean.getThreadCount();
    Report.effect("start", thread::start);
    describe("failed", thread);
    System.out.println("  counts " + (bean.getTotalStartedThreadCount() - started) + " "
        + (bean.getThreadCount() - live) + " " + (bean.getPeakThreadCount() - live));
  }

  static void descend(int depth) {
    if (depth == 0) awaitInterrupt();
    else descend(depth - 1);
  }

  static void deepStack() throws Exception {
    Thread thread = Waits.until(Waits.start("deep", () -> descend(2000)), Thread.State.WAITING, "park");
    for (StackTraceElement[] stack : List.of(thread.getStackTrace(), Thread.getAllStackTraces().get(thread)))
      System.out.println(stack.length + " frames, of which hidden: "
          + Arrays.stream(stack).filter(frame -> frame.getClassName().contains("$$Lambda")).count());
    thread.interrupt();
    Waits.join(thread);
  }

  // Thread.exit needs the group's monitor, so the stop arrives within it.
  static void stoppedWhileEnding() throws Exception {
    ThreadGroup group = new ThreadGroup("group");
    Thread thread = new Thread(group, Lifecycle::awaitInterrupt);
    thread.start();
    synchronized (group) {
      thread.interrupt();
      Waits.until(thread, Thread.State.BLOCKED);
      thread.stop();
    }
    Waits.join(thread);
    System.out.println("stopped while ending: " + thread.getThreadGroup() + " " + group.activeCount());
  }

  public static void main(String[] arguments) throws Exception {
    beforeAndAfter("interrupt", Thread::interrupt);
    if (Checks.CAN_STOP_THREADS) {
      beforeAndAfter("stop", Thread::stop);
      beforeAndAfter("suspend", Thread::suspend);
      beforeAndAfter("resume", Thread::resume);
    }
    beforeAndAfter("unpark", LockSupport::unpark);
    beforeAndAfter("setName", thread -> thread.setName(thread.getName() + "+"));
    beforeAndAfter("setPriority", thread -> thread.setPriority(thread.getPriority() + 1));
    justStarted();
    counts();
    failedStart();
    deepStack();
    if (Checks.CAN_STOP_THREADS) stoppedWhileEnding();
  }
}

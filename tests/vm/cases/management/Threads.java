// fermata:
// fermata: -XX:+SafepointALot -XX:CollectEvery=2000
import java.lang.management.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.*;

public class Threads {
  static final com.sun.management.ThreadMXBean bean =
      (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();

  static class First {}
  static class Second {}

  static void lockBoth(Object outer, Object inner, CountDownLatch both) {
    synchronized (outer) {
      both.countDown();
      while (both.getCount() > 0) Thread.yield();
      synchronized (inner) {
        throw new AssertionError();
      }
    }
  }

  static void lockBoth(Lock outer, Lock inner, CountDownLatch both) {
    outer.lock();
    both.countDown();
    while (both.getCount() > 0) Thread.yield();
    inner.lock();
  }

  static void describe(Thread thread) {
    ThreadInfo info = bean.getThreadInfo(new long[] {thread.getId()}, true, true)[0];
    System.out.println(info.getThreadName() + " " + info.getThreadState() + " daemon " + info.isDaemon()
        + " native " + info.isInNative() + " on "
        + (info.getLockInfo() == null ? null : info.getLockInfo().getClassName()) + " of "
        + info.getLockOwnerName() + " at " + info.getStackTrace()[0].getMethodName());
    for (MonitorInfo held : info.getLockedMonitors()) {
      System.out.println("  holds " + held.getClassName() + " at " + held.getLockedStackDepth() + " "
          + held.getLockedStackFrame().getMethodName());
    }
    for (LockInfo held : info.getLockedSynchronizers()) System.out.println("  owns " + held.getClassName());
  }

  static List<String> names(long[] ids) {
    if (ids == null) return null;
    return Arrays.stream(bean.getThreadInfo(ids)).map(ThreadInfo::getThreadName).sorted().toList();
  }

  static void deadlocks() {
    System.out.println(names(bean.findDeadlockedThreads()));
    Object first = new First(), second = new Second();
    CountDownLatch monitors = new CountDownLatch(2), locks = new CountDownLatch(2);
    Lock fair = new ReentrantLock(true), write = new ReentrantReadWriteLock().writeLock();
    Thread[] threads = {
      Waits.start("a", () -> lockBoth(first, second, monitors)),
      Waits.start("b", () -> lockBoth(second, first, monitors)),
      Waits.start("c", () -> lockBoth(fair, write, locks)),
      Waits.start("d", () -> lockBoth(write, fair, locks)),
    };
    for (int i = 0; i < 2; i++) Waits.until(threads[i], Thread.State.BLOCKED, "lockBoth");
    for (int i = 2; i < 4; i++) Waits.until(threads[i], Thread.State.WAITING, "park");
    for (Thread thread : threads) describe(thread);
    System.out.println(names(bean.findMonitorDeadlockedThreads()) + " " + names(bean.findDeadlockedThreads()));
  }

  static void waits() throws Exception {
    bean.setThreadContentionMonitoringEnabled(true);
    Object first = new First(), second = new Second();
    Thread waiter = Waits.start("waiter", () -> {
      synchronized (first) {
        synchronized (second) {
          second.wait();
        }
      }
    });
    describe(Waits.until(waiter, Thread.State.WAITING, "wait"));
    describe(Waits.until(Waits.start("sleeper", () -> Thread.sleep(1L << 40)), Thread.State.TIMED_WAITING, "sleep"));
    ThreadInfo info = bean.getThreadInfo(waiter.getId(), 1);
    System.out.println(info.getWaitedCount() + " " + (info.getWaitedTime() >= 0) + " " + info.getStackTrace().length
        + " " + (info.getLockInfo().getIdentityHashCode() == second.hashCode()));
    synchronized (second) {
      second.notify();
    }
    waiter.join();
    System.out.println(bean.getThreadInfo(waiter.getId()) + " " + bean.getThreadCpuTime(waiter.getId()) + " "
        + bean.getThreadAllocatedBytes(waiter.getId()));
  }

  @SuppressWarnings("removal")
  static void suspension() {
    Thread sleeper = Waits.start("suspended", () -> Thread.sleep(1L << 40));
    Waits.until(sleeper, Thread.State.TIMED_WAITING, "sleep").suspend();
    System.out.println("suspended " + bean.getThreadInfo(sleeper.getId()).isSuspended());
    sleeper.resume();
    System.out.println("suspended " + bean.getThreadInfo(sleeper.getId()).isSuspended());
  }

  static byte[] kept;

  static void measures() throws Exception {
    long[] self = {Thread.currentThread().getId()};
    long before = bean.getCurrentThreadAllocatedBytes(), time = bean.getCurrentThreadCpuTime();
    for (int i = 0; i < 1000; i++) kept = new byte[10_000];
    System.out.println("allocated MB " + (bean.getThreadAllocatedBytes(self)[0] - before) / 1_000_000);
    System.out.println(bean.getThreadCpuTime(self)[0] > time && bean.getThreadUserTime(self[0]) >= 0);
    long started = bean.getTotalStartedThreadCount();
    int live = bean.getThreadCount(), daemons = bean.getDaemonThreadCount();
    Waits.start("counted", () -> new CountDownLatch(1).await());
    System.out.println((bean.getTotalStartedThreadCount() - started) + " " + (bean.getThreadCount() - live) + " "
        + (bean.getDaemonThreadCount() - daemons));
    bean.resetPeakThreadCount();
    System.out.println(bean.getPeakThreadCount() == bean.getAllThreadIds().length);
    System.out.println(bean.dumpAllThreads(true, true, 2).length == bean.getThreadCount());
    try {
      bean.getThreadInfo(0);
    } catch (IllegalArgumentException refused) {
      System.out.println(refused);
    }
  }

  public static void main(String[] arguments) throws Exception {
    measures();
    waits();
    if (Checks.CAN_STOP_THREADS) suspension();
    deadlocks();
  }
}

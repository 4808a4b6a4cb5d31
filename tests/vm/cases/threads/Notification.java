// Who gets a notification, and what a waiter looks like on its way back into the monitor.
// fermata:
// fermata: -XX:+SafepointALot -XX:CollectEvery=500
// fermata: -XX:+UseBiasedLocking -XX:BiasedLockingStartupDelay=0
import static java.lang.Thread.State.*;

import java.lang.management.*;
import java.util.*;
import java.util.concurrent.locks.LockSupport;

@SuppressWarnings("removal")
public class Notification {
  static final ThreadMXBean bean = ManagementFactory.getThreadMXBean();

  static class Lock {}

  static Thread waiter(Object lock, long timeout) {
    boolean[] hasEntered = {false};
    Thread thread = Waits.start("waiter", () -> {
      synchronized (lock) {
        hasEntered[0] = true;
        try {
          do lock.wait(timeout);
          while (timeout == 1);
        } catch (InterruptedException expected) {
          return;
        }
      }
    });
    Waits.until(() -> {
      synchronized (lock) {
        return hasEntered[0];
      }
    });
    return thread;
  }

  static void describe(String label, Thread thread) throws Exception {
    ThreadInfo info = bean.getThreadInfo(thread.getId());
    System.out.println(label + ": " + thread.getState() + " " + info.getThreadState() + " on "
        + info.getLockInfo().getClassName() + " of " + info.getLockOwnerName());
  }

  static void dump() throws Exception {
    Process jstack = new ProcessBuilder(System.getProperty("java.home") + "/bin/jstack",
        "-J-XX:TieredStopAtLevel=1", "" + ProcessHandle.current().pid()).start();
    jstack.inputReader().lines().filter(line -> line.matches("\t- waiting .*Notification.Lock\\)"))
        .forEach(line -> System.out.println(line.replaceAll("<.*>", "<>")));
  }

  // The first waiter has stopped waiting, and only lacks the monitor.
  static void passesOver(String label, long timeout, java.util.function.Consumer<Thread> disturb)
      throws Exception {
    Object lock = new Lock();
    Thread first = waiter(lock, timeout), second = waiter(lock, 0);
    synchronized (lock) {
      disturb.accept(first);
      Waits.until(first, BLOCKED);
      describe(label, first);
      lock.notify();
      System.out.println("  the next is " + second.getState());
    }
    first.interrupt();
    Waits.join(first, second);
  }

  static void notified() throws Exception {
    Object lock = new Lock();
    Thread[] threads = {waiter(lock, 0), waiter(lock, Long.MAX_VALUE), waiter(lock, 0)};
    synchronized (lock) {
      describe("waiting", threads[0]);
      long[] self = {Thread.currentThread().getId()};
      for (MonitorInfo held : bean.getThreadInfo(self, true, false, 0)[0].getLockedMonitors())
        System.out.println("  main holds " + held.getClassName() + " at " + held.getLockedStackDepth());
      ThreadInfo before = bean.getThreadInfo(threads[0].getId());
      lock.notify();
      System.out.println(Arrays.stream(threads).map(Thread::getState).toList());
      describe("notified", threads[0]);
      dump();
      ThreadInfo after = bean.getThreadInfo(threads[0].getId());
      System.out.println("  blocked " + (after.getBlockedCount() - before.getBlockedCount()) + " more, waited "
          + (after.getWaitedCount() - before.getWaitedCount()) + " more");
      // The times count a wait that is still going on.
      Waits.until(() -> bean.getThreadInfo(threads[0].getId()).getBlockedTime() > after.getBlockedTime());
      Waits.until(() -> bean.getThreadInfo(threads[1].getId()).getWaitedTime() > 0);
      lock.notifyAll();
      System.out.println(Arrays.stream(threads).map(Thread::getState).toList());
    }
    Waits.join(threads);
  }

  static void interruptedAfterNotification() throws Exception {
    Object lock = new Lock();
    Thread thread = Waits.start("waiter", () -> {
      synchronized (lock) {
        lock.wait();
        System.out.println("returned with the flag " + Thread.interrupted());
      }
    });
    Waits.until(thread, WAITING, "wait");
    synchronized (lock) {
      lock.notify();
      thread.interrupt();
    }
    Waits.join(thread);
  }

  // JLS 17.2.4: either the first returns normally, or the second is notified.
  static void interruptAgainstNotification() throws Exception {
    for (int round = 0; round < 200; round++) {
      Object lock = new Lock();
      Thread first = Waits.start("first", () -> {
        synchronized (lock) {
          try {
            lock.wait();
            lock.notify();
          } catch (InterruptedException expected) {
            return;
          }
        }
      });
      Waits.until(first, WAITING, "wait");
      Thread second = waiter(lock, 0);
      first.interrupt();
      for (int spins = 0; spins < round * 20; spins++) Thread.onSpinWait();
      synchronized (lock) {
        lock.notify();
      }
      Waits.join(first, second);
    }
  }

  static void timeouts() throws Exception {
    Object lock = new Lock();
    Thread never = Waits.start("never", () -> Thread.sleep(Long.MAX_VALUE));
    List<Waits.Task> endless = List.of(() -> lock.wait(Long.MAX_VALUE, 999_999),
        () -> lock.wait(Long.MAX_VALUE / 1_000_000), () -> Thread.sleep(Long.MAX_VALUE, 999_999),
        () -> never.join(Long.MAX_VALUE), () -> LockSupport.parkNanos(Long.MAX_VALUE),
        () -> LockSupport.parkUntil(Long.MAX_VALUE));
    for (Waits.Task task : endless) {
      Thread thread = Waits.start("endless", () -> {
        synchronized (lock) {
          Report.effect("endless", task::run);
          System.out.println("  flag " + Thread.interrupted());
        }
      });
      Waits.until(thread, TIMED_WAITING);
      thread.interrupt();
      Waits.join(thread);
    }
    long self = Thread.currentThread().getId(), waits = bean.getThreadInfo(self).getWaitedCount();
    for (long past : new long[] {0, -1, Long.MIN_VALUE}) {
      LockSupport.parkNanos(past);
      LockSupport.parkUntil(past);
    }
    Thread.sleep(0);
    System.out.println("waits that were over at once: " + (bean.getThreadInfo(self).getWaitedCount() - waits));
    Report.effect("negative and unowned", () -> lock.wait(-1));
    Thread.currentThread().interrupt();
    Report.effect("interrupted and unowned", lock::wait);
    Report.effect("interrupted sleep of nothing", () -> Thread.sleep(0));
  }

  public static void main(String[] arguments) throws Exception {
    bean.setThreadContentionMonitoringEnabled(true);
    passesOver("timed out", 1, thread -> {});
    passesOver("interrupted", 0, Thread::interrupt);
    if (Checks.CAN_STOP_THREADS) passesOver("stopped", 0, Thread::stop);
    notified();
    interruptedAfterNotification();
    interruptAgainstNotification();
    timeouts();
  }
}

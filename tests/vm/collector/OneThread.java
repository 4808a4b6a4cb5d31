// What one thread may do to another without a stop of the world.
import java.lang.management.*;
import java.util.Arrays;
import java.util.concurrent.Semaphore;

@SuppressWarnings({"deprecation", "removal"})
public class OneThread {
  static volatile long count;
  static volatile boolean isDone, hasPassed;
  static volatile Object result;

  static void spin() {
    while (!isDone) count++;
  }

  static Thread startSpinning(Waits.Task task) throws Exception {
    isDone = hasPassed = false;
    count = 0;
    result = null;
    Thread thread = Waits.start("spinner", task);
    Waits.until(() -> count > 100_000);
    return thread;
  }

  static void finish(Thread thread) throws Exception {
    isDone = true;
    thread.join();
  }

  static boolean isIn(Thread thread, String method) {
    return Arrays.stream(thread.getStackTrace()).anyMatch(frame -> frame.getMethodName().equals(method));
  }

  public static void stackTrace() throws Exception {
    Thread thread = startSpinning(OneThread::spin);
    Cases.check(isIn(thread, "spin"), "the trace shows where it runs");
    finish(thread);
    Cases.check(thread.getStackTrace().length == 0, "a dead thread has none");
  }

  public static void threadInfo() throws Exception {
    Object lock = new Object();
    Thread thread;
    synchronized (lock) {
      thread = Waits.start("entering", () -> {
        synchronized (lock) {
          hasPassed = true;
        }
      });
      Waits.until(thread, Thread.State.BLOCKED);
      ThreadInfo info = ManagementFactory.getThreadMXBean().getThreadInfo(thread.getId(), 5);
      Cases.check("main".equals(info.getLockOwnerName()) && info.getStackTrace().length > 0, "it names the owner");
    }
    thread.join();
    Cases.check(ManagementFactory.getThreadMXBean().getThreadInfo(thread.getId()) == null, "a dead thread has none");
  }

  public static void suspensionsDoNotNest() throws Exception {
    Thread thread = startSpinning(OneThread::spin);
    thread.resume();
    thread.suspend();
    thread.suspend();
    long seen = count;
    for (int round = 0; round < 100; round++) {
      Cases.check(isIn(thread, "spin"), "a suspended thread can be inspected");
      Thread.yield();
    }
    Cases.check(count == seen, "it stands still");
    thread.resume();
    Waits.until(() -> count != seen);
    finish(thread);
    thread.suspend();
    thread.resume();
  }

  public static void suspendsItself() throws Exception {
    hasPassed = false;
    Thread thread = Waits.start("self", () -> {
      Thread.currentThread().suspend();
      hasPassed = true;
    });
    Waits.until(() -> isIn(thread, "suspend0"));
    Cases.check(!hasPassed, "it waits");
    while (thread.isAlive()) thread.resume();
    Cases.check(hasPassed, "it went on");
  }

  public static void suspendedWhileWaiting() throws Exception {
    hasPassed = false;
    Semaphore gate = new Semaphore(0);
    Thread thread = Waits.start("waiter", () -> {
      gate.acquire();
      hasPassed = true;
    });
    Waits.until(thread, Thread.State.WAITING);
    thread.suspend();
    gate.release();
    for (int round = 0; round < 100; round++) Cases.check(isIn(thread, "acquire"), "waking does not resume it");
    thread.resume();
    thread.join();
    Cases.check(hasPassed, "it went on");
  }

  static void expectStop(boolean whileSuspended, Runnable work) throws Exception {
    Object lock = new Object();
    Thread thread = startSpinning(() -> {
      try {
        synchronized (lock) {
          work.run();
        }
      } catch (ThreadDeath death) {
        result = death;
        hasPassed = !Thread.holdsLock(lock);
      }
    });
    if (whileSuspended) thread.suspend();
    thread.stop();
    thread.join();
    Cases.check(result instanceof ThreadDeath && hasPassed, "it was stopped, and let go of its lock");
  }

  public static void stopInLoop() throws Exception { expectStop(false, OneThread::spin); }

  public static void stopWhileSuspended() throws Exception { expectStop(true, OneThread::spin); }

  // Nearly all its time is inside the VM, where the exception must wait.
  public static void stopInAllocation() throws Exception {
    expectStop(false, () -> {
      for (count = 100_000; ; count++) result = new int[8][8][8];
    });
  }

  public static void stopInCopy() throws Exception {
    Object[] from = new Object[200_000], to = new Object[from.length];
    expectStop(false, () -> {
      for (count = 100_000; ; count++) {
        Arrays.fill(from, 0, 1, "first");
        System.arraycopy(from, 0, to, 0, to.length);
      }
    });
  }

  public static void main(String[] arguments) throws Exception { Cases.run(OneThread.class); }
}

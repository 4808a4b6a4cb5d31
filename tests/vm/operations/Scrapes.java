import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.management.RuntimeMBeanException;

/** Reads all that monitoring libraries do, beside threads that lock, wait, allocate, start and end. */
public class Scrapes {
  static final ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
  static final Map<Long, Long> bytesSoFar = new HashMap<>();
  static volatile Object sink;
  static volatile boolean isBusy = true;

  static Thread repeat(String name, Waits.Task task) {
    return Waits.start(name, () -> {
      while (isBusy) task.run();
    });
  }

  // Of each pair, one holds a lock and the other waits for it, by turns. Read one after the other, they may
  // seem to wait for each other.
  static Thread[] startWork() {
    Object monitor = new Object(), condition = new Object();
    ReentrantLock lock = new ReentrantLock(true);
    Waits.Task enter = () -> {
      synchronized (monitor) {
        LockSupport.parkNanos(50_000);
      }
      Thread.yield();
    };
    Waits.Task acquire = () -> {
      lock.lock();
      LockSupport.parkNanos(50_000);
      lock.unlock();
    };
    Waits.Task converse = () -> {
      synchronized (condition) {
        condition.notifyAll();
        condition.wait(1);
      }
      LockSupport.parkNanos(100_000);
    };
    return new Thread[] {
      repeat("enters", enter), repeat("enters", enter), repeat("acquires", acquire), repeat("acquires", acquire),
      repeat("waits", converse), repeat("waits", converse),
      repeat("allocates", () -> sink = new byte[(int) (System.nanoTime() % 3000)]),
      repeat("starts", () -> Waits.start("brief", () -> Thread.sleep(1)).join())
    };
  }

  // As the Prometheus exporter and JConsole do.
  static void readAllAttributes(MBeanServer server) throws Exception {
    for (ObjectName name : server.queryNames(null, null)) {
      for (MBeanAttributeInfo attribute : server.getMBeanInfo(name).getAttributes()) {
        try {
          sink = server.getAttribute(name, attribute.getName());
        } catch (RuntimeMBeanException failure) {
          if (!(failure.getCause() instanceof UnsupportedOperationException)) throw failure;
        }
      }
    }
  }

  static void checkInfo(ThreadInfo info) {
    if (info == null || !List.of("enters", "waits", "allocates").contains(info.getThreadName())) return;
    switch (info.getThreadState()) {
      case RUNNABLE -> Checks.check(info.getLockInfo() == null, "it runs, and waits for a lock: " + info);
      case BLOCKED -> Checks.check(info.getLockInfo() != null && info.getBlockedCount() > 0, "no lock: " + info);
      default -> Checks.check(info.getWaitedCount() > 0, "the wait is not counted: " + info);
    }
    Checks.check(info.getLockOwnerId() != info.getThreadId(), "it waits for itself: " + info);
  }

  static void checkGrowth(long id, long bytes) {
    if (bytes == -1) return;
    Checks.check(bytes >= bytesSoFar.getOrDefault(id, 0L), "fewer bytes than before for " + id + ": " + bytes);
    bytesSoFar.put(id, bytes);
  }

  static void readThreads() throws Exception {
    long[] ids = threads.getAllThreadIds();
    for (ThreadInfo info : threads.getThreadInfo(ids)) checkInfo(info);
    for (ThreadInfo info : threads.dumpAllThreads(false, false, 0)) checkInfo(info);
    checkInfo(threads.getThreadInfo(ids[ids.length / 2], 0));
    long[] bytes = threads.getThreadAllocatedBytes(ids);
    for (int i = 0; i < ids.length; i++) checkGrowth(ids[i], bytes[i]);
    for (long id : ids) checkGrowth(id, threads.getThreadAllocatedBytes(id));
    checkGrowth(0, threads.getTotalThreadAllocatedBytes());
    sink = threads.getThreadCpuTime(ids);
    sink = threads.getThreadUserTime(ids);
    Checks.check(threads.findDeadlockedThreads() == null, "a deadlock that is none");
    Checks.check(threads.findMonitorDeadlockedThreads() == null, "a deadlock of monitors that is none");
  }

  static void findRealDeadlock() {
    Object monitor = new Object();
    ReentrantLock lock = new ReentrantLock();
    CountDownLatch isLocked = new CountDownLatch(1);
    Thread parked = Waits.start("parked", () -> {
      synchronized (monitor) {
        isLocked.await();
        lock.lock();
      }
    });
    Waits.until(parked, Thread.State.WAITING);
    Thread blocked = Waits.start("blocked", () -> {
      lock.lock();
      isLocked.countDown();
      synchronized (monitor) {
        throw new AssertionError("no deadlock");
      }
    });
    Waits.until(() -> threads.findDeadlockedThreads() != null);
    long[] ids = threads.findDeadlockedThreads();
    Arrays.sort(ids);
    Checks.check(Arrays.equals(ids, new long[] {parked.getId(), blocked.getId()}), Arrays.toString(ids));
    Checks.check(threads.findMonitorDeadlockedThreads() == null, "one of the two locks is no monitor");
    for (ThreadInfo info : threads.getThreadInfo(ids))
      System.out.println(info.getThreadName() + " " + info.getThreadState() + " by " + info.getLockOwnerName());
  }

  public static void main(String[] arguments) throws Exception {
    Checks.checkVm();
    Thread[] workers = startWork();
    for (int round = 0; round < Integer.getInteger("rounds", 2000); round++) {
      if (round % 500 == 0) readAllAttributes(ManagementFactory.getPlatformMBeanServer());
      readThreads();
    }
    isBusy = false;
    Waits.join(workers);
    long total = threads.getTotalThreadAllocatedBytes();
    Checks.check(total >= bytesSoFar.get(workers[6].getId()), "the total has lost a thread that has ended");
    findRealDeadlock();
    // To show that the test can see a stop.
    sink = threads.getThreadInfo(threads.getAllThreadIds(), 1);
  }
}

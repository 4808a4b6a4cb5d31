import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;

/** Takes a bias away in each way there is, and then has threads fight over locks of fresh classes. */
public class Locks {
  static class Held {}

  static class Orphan {}

  static class Parcel {}

  /** Each copy of this class has its own count of revocations. */
  public static class Counter implements Runnable, Callable<Integer> {
    int count;

    public synchronized void run() {
      int before = count;
      synchronized (this) {
        count = before + 1;
      }
    }

    public synchronized Integer call() {
      return count;
    }
  }

  static void lockEach(Object... objects) {
    for (Object object : objects) {
      synchronized (object) {
        Checks.check(Thread.holdsLock(object), "not held");
      }
      Checks.check(!Thread.holdsLock(object), "still held");
    }
  }

  static void revokeWhileHeld() throws Exception {
    Object lock = new Held();
    Thread rival;
    synchronized (lock) {
      synchronized (lock) {
        rival = Waits.start("rival", () -> lockEach(lock));
        Waits.until(rival, Thread.State.BLOCKED);
      }
      Checks.check(Thread.holdsLock(lock) && rival.isAlive(), "a level was lost");
    }
    rival.join();
  }

  static void revokeFromEndedThread() throws Exception {
    Object lock = new Orphan();
    int threads = java.lang.management.ManagementFactory.getThreadMXBean().getThreadCount();
    Waits.start("owner", () -> lockEach(lock)).join();
    while (java.lang.management.ManagementFactory.getThreadMXBean().getThreadCount() > threads) Thread.yield();
    lockEach(lock);
  }

  /** The other thread takes 19 by revocation and the rest by rebiasing; then they come back. */
  static void handOver() throws Exception {
    Object[] first = new Object[30], second = new Object[70];
    for (Object[] parcels : new Object[][] {first, second}) java.util.Arrays.setAll(parcels, i -> new Parcel());
    lockEach(first);
    lockEach(second);
    ExecutorService other = Executors.newSingleThreadExecutor();
    other.submit(() -> {
      lockEach(first);
      lockEach(second);
    }).get();
    lockEach(second);
    other.shutdown();
  }

  static void waitAndRecurse() throws Exception {
    Object lock = new Object() {};
    synchronized (lock) {
      lock.notify();
      lock.wait(1);
    }
    Rounds.inflate(new Object() {}, 100);
    lockEach(lock);
  }

  static void fight() throws Exception {
    byte[] bytes = ClassFiles.read("Locks$Counter");
    Class<?> type = new ClassLoader() {
      final Class<?> copy = defineClass(null, bytes, 0, bytes.length);
    }.copy;
    Runnable[] counters = new Runnable[200];
    for (int i = 0; i < counters.length; i++) counters[i] = (Runnable) type.getConstructor().newInstance();
    Thread[] threads = new Thread[3];
    int rounds = 100;
    for (int i = 0; i < threads.length; i++) {
      threads[i] = Waits.start("fighter", () -> {
        for (Runnable counter : counters) {
          for (int round = 0; round < rounds; round++) counter.run();
        }
      });
    }
    for (Thread thread : threads) thread.join();
    for (Runnable counter : counters)
      Checks.check(((Callable<?>) counter).call().equals(threads.length * rounds), "an update was lost");
  }

  public static void main(String[] arguments) throws Exception {
    Checks.checkVm();
    revokeFromEndedThread();
    revokeWhileHeld();
    handOver();
    waitAndRecurse();
    System.out.println("ready");
    AtomicBoolean isOpen = new AtomicBoolean(arguments.length > 0);
    if (isOpen.get()) Waits.start("reader", () -> isOpen.set(System.in.read() >= 0));
    for (int i = 0; i < 20 || isOpen.get(); i++) fight();
    System.out.println("no update was lost");
  }
}

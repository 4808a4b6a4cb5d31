import java.lang.instrument.ClassDefinition;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.lang.management.ManagementFactory;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/** A thread for each kind of trouble, which makes it at random times. */
final class Disturbances {
  interface Action {
    void run(SplittableRandom random) throws Exception;
  }

  public static class Subject implements Supplier<String> {
    public String get() {
      return "v-000";
    }
  }

  static final Map<String, AtomicLong> counts = new TreeMap<>();
  static final Map<String, Long> lastCounts = new TreeMap<>();
  static final MutableCallSite site = new MutableCallSite(MethodHandles.constant(int.class, 0));
  static final MethodHandle version = site.dynamicInvoker();
  static volatile int announced;
  static volatile Supplier<?> subject = new Subject();
  static long lockedCount, lastLook = System.nanoTime();

  static void repeat(String name, SplittableRandom seeds, int meanMilliseconds, Action action) {
    SplittableRandom random = seeds.split();
    AtomicLong count = counts.computeIfAbsent(name, key -> new AtomicLong());
    Waits.start(name, () -> {
      for (;; count.incrementAndGet()) {
        action.run(random);
        LockSupport.parkNanos(random.nextLong(2_000_000L * meanMilliseconds));
      }
    });
  }

  /** So that a disturbance that hangs stops the reports, and the watchdog notices. */
  static void awaitProgress() {
    long now = System.nanoTime();
    if (now - lastLook < 10_000_000_000L) return;
    lastLook = now;
    counts.forEach((name, count) -> {
      while (count.get() == lastCounts.getOrDefault(name, 0L)) LockSupport.parkNanos(1_000_000);
      lastCounts.put(name, count.get());
    });
  }

  static Thread anyThread(SplittableRandom random) {
    Thread[] threads = new Thread[256];
    return threads[random.nextInt(Thread.enumerate(threads))];
  }

  // Nothing between the two takes a lock that the target might hold.
  @SuppressWarnings("removal")
  static void suspendBriefly(SplittableRandom random) {
    Thread target = anyThread(random);
    long nanoseconds = random.nextLong(1_000_000);
    if (target == Thread.currentThread()) return;
    target.suspend();
    LockSupport.parkNanos(nanoseconds);
    target.resume();
  }

  /** Hot code that has inlined both the call site's target and the subject, while it holds a lock. */
  static void observe(SplittableRandom random) {
    try {
      for (int i = 0; i < 3000; i++) {
        synchronized (site) {
          int least = announced;
          Checks.check((int) version.invokeExact() >= least, "compiled code has kept an old target");
          Checks.check(subject.get().toString().startsWith("v-"), "the subject is damaged");
        }
      }
    } catch (Throwable failure) {
      throw new AssertionError(failure);
    }
  }

  static void retarget(SplittableRandom random) {
    site.setTarget(MethodHandles.constant(int.class, announced + 1));
    announced++;
  }

  // Each subject is dropped after a few redefinitions, so that redefined classes are unloaded too.
  static void redefine(SplittableRandom random) throws Exception {
    byte[] original = ClassFiles.read("Disturbances$Subject");
    if (subject.getClass() == Subject.class || random.nextInt(4) == 0) {
      Class<?> fresh = new ClassLoader(null) {
        Class<?> define() {
          return defineClass(null, original, 0, original.length);
        }
      }.define();
      subject = (Supplier<?>) fresh.getConstructor().newInstance();
    }
    String text = "v-" + random.nextInt(100, 1000);
    Agent.instrumentation.redefineClasses(new ClassDefinition(subject.getClass(), ClassFiles.replace(original, "v-000", text)));
    Checks.check(subject.get().equals(text), "a redefinition had no effect");
  }

  static void churnThreads(SplittableRandom random) throws InterruptedException {
    Object lock = new Object();
    long expected = lockedCount;
    Thread[] threads = new Thread[1 + random.nextInt(4)];
    for (int i = 0; i < threads.length; i++, expected += 100) {
      threads[i] = Waits.start("brief", () -> {
        for (int round = 0; round < 100; round++) {
          synchronized (lock) {
            lockedCount += new int[round + 1].length - round;
            if (round == 50) lock.wait(1);
          }
        }
      });
    }
    for (Thread thread : threads) thread.join();
    Checks.check(lockedCount == expected, "an update under a lock was lost");
  }

  static void start(SplittableRandom seeds) {
    LockSupport.parkNanos(1);  // Loads the class before any thread is suspended.
    repeat("stops", seeds, 10, random -> Thread.getAllStackTraces());
    repeat("lock dumps", seeds, 500, random -> ManagementFactory.getThreadMXBean().dumpAllThreads(true, true));
    repeat("handshakes", seeds, 2, random -> anyThread(random).getStackTrace());
    repeat("collections", seeds, 2000, random -> System.gc());
    repeat("observations", seeds, 10, Disturbances::observe);
    repeat("new targets", seeds, 200, Disturbances::retarget);
    repeat("redefinitions", seeds, 3000, Disturbances::redefine);
    repeat("suspensions", seeds, 10, Disturbances::suspendBriefly);
    repeat("thread rounds", seeds, 20, Disturbances::churnThreads);
  }
}

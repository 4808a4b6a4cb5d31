// Virtual threads move between carriers in the middle of random calls, and check every local afterwards.
// The system properties `threads` and `rounds` make it longer.
// since: 21
// options: --add-opens=java.base/java.lang=ALL-UNNAMED
// fermata: -XX:CompileThreshold=50
// fermata: -XX:CompileThreshold=50 -XX:+DeoptimizeALot -XX:+SafepointALot -XX:CollectEvery=300
// fermata: -XX:CompileThreshold=50 -XX:+MarkALot -Xmn2m
import java.lang.invoke.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.*;

public class Migration {
  record Box(long value, Box next) {}

  static final class Guarded {
    Thread owner;
    long count;
  }

  static final class Unwind extends RuntimeException {
    final long value;

    Unwind(long value) {
      super(null, null, false, value % 8 == 0);
      this.value = value;
    }
  }

  static final Guarded[] guarded = {new Guarded(), new Guarded(), new Guarded()};
  static final ReentrantLock parkingLock = new ReentrantLock();
  static final AtomicLong entries = new AtomicLong();
  static final MethodHandle DESCEND;

  static {
    try {
      DESCEND = MethodHandles.lookup().findVirtual(Migration.class, "descend",
          MethodType.methodType(long.class, int.class, long.class));
    } catch (ReflectiveOperationException failure) {
      throw new AssertionError(failure);
    }
  }

  final Thread thread = Thread.currentThread();
  // Shared monitors are entered in order, so that there is no deadlock.
  int highestHeld = -1;

  static long mix(long seed) {
    seed = (seed ^ seed >>> 31) * 0x9e3779b97f4a7c15L + 1;
    return seed ^ seed >>> 29;
  }

  long descend(int depth, long seed) throws Throwable {
    seed = mix(seed);
    if (depth == 0) {
      Thread.yield();
      Checks.check(Thread.currentThread() == thread, "the current thread has changed");
      return seed;
    }
    return switch ((int) (seed >>> 40) % 12) {
      case 0 -> primitives(depth - 1, seed, (int) seed, seed * 0.5, seed * 0.25f, (byte) seed, seed + 1, seed + 2);
      case 1 -> references(depth - 1, seed);
      case 2 -> loop(depth - 1, seed);
      case 3 -> ownMonitor(depth - 1, seed);
      case 4 -> sharedMonitor(depth - 1, seed);
      case 5 -> catches(depth - 1, seed);
      case 6 -> (long) DESCEND.invokeExact(this, depth - 1, seed);
      case 7 -> removedObjects(depth - 1, seed);
      case 8 -> parks(depth - 1, seed);
      case 9 -> waits(depth - 1, seed);
      case 10 -> Long.parseLong(returnsObject(depth - 1, seed));
      default -> seed + descend(depth - 1, seed) * 3;  // With operands under the call.
    };
  }

  long primitives(int depth, long seed, int small, double wide, float narrow, byte tiny, long first, long second)
      throws Throwable {
    long result = descend(depth, seed);
    Checks.check(small == (int) seed && wide == seed * 0.5 && narrow == seed * 0.25f && tiny == (byte) seed
        && first == seed + 1 && second == seed + 2, "a primitive has changed");
    return result + small;
  }

  static volatile Object escaped;

  long references(int depth, long seed) throws Throwable {
    Box first = new Box(seed, null), second = new Box(seed + 1, first), absent = seed % 2 == 0 ? null : first;
    long[] array = {seed, ~seed};
    escaped = second;
    escaped = array;
    long result = descend(depth, seed);
    Checks.check(second.next == first && first.value == seed && second.value == seed + 1 && array[1] == ~seed
        && absent == (seed % 2 == 0 ? null : first), "a reference has changed");
    return result ^ array[0];
  }

  // Long enough, now and then, to be replaced by compiled code while it runs.
  long loop(int depth, long seed) throws Throwable {
    int rounds = seed % 16 == 0 ? 5000 : 5;
    long sum = 0, result = 0;
    Box box = new Box(seed, null);
    for (int round = 0; round < rounds; round++) {
      sum += round + box.value;
      if (round == rounds - 2) result = descend(depth, seed);
    }
    Checks.check(sum == rounds * seed + rounds * (rounds - 1L) / 2, "a loop has lost its sum");
    return result + sum;
  }

  synchronized long ownMonitor(int depth, long seed) throws Throwable {
    long result = descend(depth, seed);
    Checks.check(Thread.holdsLock(this), "a monitor is lost");
    return result + 1;
  }

  long sharedMonitor(int depth, long seed) throws Throwable {
    int index = (int) (seed >>> 20 & 0xffff) % guarded.length, before = highestHeld;
    if (index <= before) return descend(depth, seed);
    Guarded lock = guarded[index];
    double wide = seed * 0.125;
    Box box = new Box(seed, null);
    escaped = box;
    Checks.check(!Thread.holdsLock(lock), "another thread's monitor counts as held");
    entries.incrementAndGet();
    synchronized (lock) {
      Checks.check(lock.owner == null && box.value == seed && wide == seed * 0.125, "entering has gone wrong");
      lock.owner = thread;
      highestHeld = index;
      long count = lock.count, result = descend(depth, seed);
      Checks.check(lock.owner == thread, "two threads are in a monitor");
      lock.count = count + 1;
      lock.owner = null;
      highestHeld = before;
      return result;
    }
  }

  long throwsAfter(int depth, long seed) throws Throwable {
    synchronized (this) {
      throw new Unwind(descend(depth, seed));
    }
  }

  long catches(int depth, long seed) throws Throwable {
    try {
      return throwsAfter(depth, seed);
    } catch (Unwind unwind) {
      Thread.yield();
      return unwind.value + seed;
    }
  }

  long removedObjects(int depth, long seed) throws Throwable {
    Box box = new Box(seed, new Box(~seed, null));
    synchronized (box) {
      return descend(depth, seed) + box.value - box.next.value;
    }
  }

  // Where a monitor pins, parking with one could use up the carriers.
  long parks(int depth, long seed) throws Throwable {
    if (highestHeld < 0 && !Thread.holdsLock(this) && Runtime.version().feature() >= 24) {
      parkingLock.lock();
      Thread.yield();
      parkingLock.unlock();
    }
    LockSupport.parkNanos(1000);
    return descend(depth, seed);
  }

  long waits(int depth, long seed) throws Throwable {
    if (highestHeld < 0 && seed % 4 == 0) {
      Guarded lock = guarded[0];
      synchronized (lock) {
        if (seed % 8 == 0) lock.notifyAll();
        else lock.notify();
        lock.wait(1);
        Checks.check(lock.owner == null && Thread.holdsLock(lock), "a waiter has come back without its monitor");
      }
    }
    return descend(depth, seed);
  }

  String returnsObject(int depth, long seed) throws Throwable {
    return Long.toString(descend(depth, seed));
  }

  static long work(long seed, int rounds) {
    Migration self = new Migration();
    try {
      for (int round = 0; round < rounds; round++) seed = self.descend(round % 50 == 49 ? 150 : round % 12, seed);
    } catch (Throwable failure) {
      throw new AssertionError(failure);
    }
    return seed;
  }

  public static void main(String[] arguments) throws Exception {
    int count = Integer.getInteger("threads", 16), rounds = Integer.getInteger("rounds", 500);
    ExecutorService carriers = Executors.newFixedThreadPool(3, Thread.ofPlatform().daemon().factory());
    long[] results = new long[count + 1];
    Thread[] threads = new Thread[count + 1];
    for (int index = 0; index <= count; index++) {
      int number = index;
      Waits.Task task = () -> results[number] = work(number, rounds);
      threads[index] = index < count ? Schedulers.start(carriers, task) : Waits.start("platform", task);
    }
    // Looks at the stacks meanwhile, in whichever state they are.
    for (Thread thread : threads) {
      for (int look = 0; !thread.join(java.time.Duration.ofMillis(1)); look++) {
        StackTraceElement[] trace = threads[look % count].getStackTrace();
        Checks.check(trace.length == 0 || trace.length >= 1024
            || trace[trace.length - 1].getMethodName().equals("run"), "a trace is cut off");
      }
    }
    System.out.println(Arrays.hashCode(results));
    System.out.println(entries.get() + " entries, " + Arrays.stream(guarded).mapToLong(lock -> lock.count).sum());
  }
}

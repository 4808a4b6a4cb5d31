// VirtualThreads start | park | deep | monitor | parked | ballast [COUNT]: what virtual threads cost. See
// docs/virtual-threads.md.
// since: 21
import java.lang.management.ManagementFactory;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

public class VirtualThreads {
  interface Batch {
    void run(int operations) throws Exception;
  }

  static void measure(String name, int operations, Batch batch) throws Exception {
    double[] nanoseconds = new double[15];
    for (int round = 0; round < nanoseconds.length; round++) {
      long start = System.nanoTime();
      batch.run(operations);
      nanoseconds[round] = (System.nanoTime() - start) / (double) operations;
    }
    // The median, without the rounds that warm up.
    Arrays.sort(nanoseconds, 6, nanoseconds.length);
    System.out.printf("%s: %.0f ns%n", name, nanoseconds[10]);
  }

  /** Each thread starts the next, so that the time is that of one start and one end. */
  static void startChain(int left, CountDownLatch done) {
    if (left == 0) done.countDown();
    else Thread.startVirtualThread(() -> startChain(left - 1, done));
  }

  static void start(int count) throws Exception {
    CountDownLatch done = new CountDownLatch(1);
    startChain(count, done);
    done.await();
  }

  static volatile int turn;

  static void takeTurns(int self, Thread[] pair, int count, int depth) {
    if (depth > 0) {
      takeTurns(self, pair, count, depth - 1);
      return;
    }
    for (int round = 0; round < count; round += 2) {
      while (turn != self) LockSupport.park();
      turn = 1 - self;
      LockSupport.unpark(pair[1 - self]);
    }
  }

  static void waitInTurns(int self, Object lock, int count) {
    synchronized (lock) {
      for (int round = 0; round < count; round += 2) {
        try {
          while (turn != self) lock.wait();
        } catch (InterruptedException unexpected) {
          throw new AssertionError(unexpected);
        }
        turn = 1 - self;
        lock.notify();
      }
    }
  }

  static void runPair(java.util.function.BiConsumer<Integer, Thread[]> body) throws Exception {
    Thread[] pair = new Thread[2];
    Arrays.setAll(pair, self -> Thread.ofVirtual().unstarted(() -> body.accept(self, pair)));
    for (Thread thread : pair) thread.start();
    for (Thread thread : pair) thread.join();
  }

  static long usedHeap() {
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }

  static Object garbage;

  /** Makes garbage for two seconds beside the parked threads. -Xlog:safepoint shows the stops after "idle". */
  static void parked(int count, int ballast) throws Exception {
    byte[][] otherObjects = new byte[ballast][456];
    long before = usedHeap();
    Thread[] threads = new Thread[count];
    for (int index = 0; index < count; index++) {
      threads[index] = Thread.startVirtualThread(LockSupport::park);
      // Without this, the scheduler's queue would be part of the figure.
      if (index % 10_000 == 0) while (threads[index].getState() != Thread.State.WAITING) Thread.yield();
    }
    for (Thread thread : threads) while (thread.getState() != Thread.State.WAITING) Thread.yield();
    System.out.printf("heap: %d bytes a thread%n", (usedHeap() - before) / count);
    Files.readAllLines(Path.of("/proc/self/status")).stream().filter(line -> line.matches("Vm(RSS|HWM).*"))
        .forEach(System.out::println);
    System.out.println("idle");
    for (long end = System.nanoTime() + 2_000_000_000L; System.nanoTime() < end;) {
      for (int index = 0; index < 1000; index++) garbage = new byte[100];
    }
    System.out.println("busy");
    java.lang.ref.Reference.reachabilityFence(otherObjects);
    for (Thread thread : threads) LockSupport.unpark(thread);
    for (Thread thread : threads) thread.join();
  }

  public static void main(String[] arguments) throws Exception {
    int count = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 200_000;
    switch (arguments[0]) {
      case "start" -> measure("start and end", count, VirtualThreads::start);
      case "park" -> measure("park and wake", count, turns -> runPair((self, pair) -> takeTurns(self, pair, turns, 0)));
      case "deep" -> measure("park and wake under 100 frames", count,
          turns -> runPair((self, pair) -> takeTurns(self, pair, turns, 100)));
      case "monitor" -> measure("wait and notify", count / 20,
          turns -> runPair((self, pair) -> waitInTurns(self, pair, turns)));
      case "parked" -> parked(count, 0);
      // A heap of the same size, in arrays.
      case "ballast" -> parked(1000, count);
      default -> throw new IllegalArgumentException(arguments[0]);
    }
  }
}

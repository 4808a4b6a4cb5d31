// Locks entered again by their owner, up to and beyond what a lock word can count, beside a rival.
// fermata: -Xbatch -XX:CompileThreshold=20
// fermata: -Xbatch -XX:CompileThreshold=20 -XX:+DeoptimizeALot -XX:+SafepointALot
public class Recursion {
  static class Counter {
    int count;

    synchronized void enter(int depth) {
      if (depth > 0) enter(depth - 1);
      count += Thread.holdsLock(this) ? 1 : 1_000_000;
    }
  }

  public static void main(String[] arguments) throws Exception {
    Counter[] counters = new Counter[600];
    java.util.Arrays.setAll(counters, unused -> new Counter());
    Waits.Task sweep = () -> {
      for (int depth = 0; depth < counters.length; depth++) {
        counters[depth].enter(depth);
        if (Thread.holdsLock(counters[depth])) System.out.println("still held at " + depth);
      }
    };
    sweep.run();
    Thread rival = Waits.start("rival", sweep);
    sweep.run();
    rival.join();
    System.out.println(java.util.Arrays.stream(counters).mapToLong(counter -> counter.count).sum());
  }
}

// An identity hash shares its word of the header with the object's lock.
// fermata: -Xbatch -XX:CompileThreshold=20 -Xmn1m
// fermata: -Xbatch -XX:CompileThreshold=20 -XX:+DeoptimizeALot
// fermata: -Xbatch -XX:CompileThreshold=20 -XX:+UseBiasedLocking
public class Hashes {
  static int hashOf(Object object) {
    return System.identityHashCode(object);
  }

  static int hashWhileLocked(Object object, int depth) {
    synchronized (object) {
      return depth == 0 ? hashOf(object) : hashWhileLocked(object, depth - 1);
    }
  }

  static int hashInSomeWay(Object object, int way) {
    if (object == null || way % 4 == 0) return hashOf(object);
    return way % 4 == 1 ? object.hashCode() : hashWhileLocked(object, way % 4 - 2);
  }

  static final class Counter {
    int count, hash;
  }

  // Threads race to lock each object first, and to hash it.
  static void race() throws Exception {
    Counter[] counters = new Counter[20_000];
    java.util.Arrays.setAll(counters, index -> new Counter());
    Thread[] threads = new Thread[4];
    java.util.Arrays.setAll(threads, number -> Waits.start("racer", () -> {
      for (Counter counter : counters) {
        int early = number % 2 == 0 ? hashOf(counter) : 0;
        synchronized (counter) {
          int hash = early != 0 ? early : hashOf(counter);
          Checks.check(counter.count++ == 0 || counter.hash == hash, "two threads see different hashes");
          counter.hash = hash;
        }
      }
    }));
    Waits.join(threads);
    System.out.println(java.util.Arrays.stream(counters).allMatch(each -> each.count == 4 && each.hash == hashOf(each)));
  }

  public static void main(String[] arguments) throws Exception {
    Object[] objects = new Object[50_000];
    int[] hashes = new int[objects.length];
    int changed = 0, zeros = 0;
    for (int round = 0; round < 4; round++) {
      for (int i = 0; i < objects.length; i++) {
        if (round == 0 && i % 100 != 0) objects[i] = new Object();
        int hash = hashInSomeWay(objects[i], i + round);
        if (round == 0) hashes[i] = hash;
        changed += hash != hashes[i] ? 1 : 0;
        zeros += hash == 0 ? 1 : 0;
      }
      System.gc();
    }
    Object reflected = Object.class.getMethod("hashCode").invoke(objects[49_999]);
    System.out.println(changed + " changed, " + zeros + " zeros, " + reflected.equals(hashes[49_999]));
    race();
  }
}

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicReference;

/**
 * Prints the resident size in KiB after each of five rounds. A round makes -Dcount monitors (a million) need a record, or
 * interns that many strings and drops them. It never asks for a collection.
 */
public class Rounds {
  static final int COUNT = Integer.getInteger("count", 1_000_000);
  static final AtomicReference<Object> wanted = new AtomicReference<>();

  /** Enters it more often than a lock word can count. */
  static void inflate(Object lock, int depth) {
    synchronized (lock) {
      if (depth > 0) inflate(lock, depth - 1);
    }
  }

  static void enterWanted() {
    for (;;) {
      Object lock = wanted.get();
      if (lock == null) {
        Thread.yield();
        continue;
      }
      synchronized (lock) {
        wanted.set(null);
      }
    }
  }

  /** Holds it until the rival has had to block. */
  static void contend(Object lock, Thread rival) {
    synchronized (lock) {
      wanted.set(lock);
      Waits.until(rival, Thread.State.BLOCKED);
    }
    while (wanted.get() != null) Thread.yield();
  }

  static String residentSize() throws Exception {
    return Files.readString(Path.of("/proc/self/status")).replaceAll("(?s).*VmRSS:\\s*(\\d+).*", "$1");
  }

  /** "contended" takes two switches between threads for each lock; "monitors" does that for one in a hundred. */
  public static void main(String[] arguments) throws Exception {
    Checks.checkVm();
    boolean interns = arguments[0].equals("strings");
    int stride = arguments[0].equals("contended") ? 1 : 100;
    Thread rival = interns ? null : Waits.start("rival", Rounds::enterWanted);
    // The locks stay alive, so that only deflation can free their records.
    Object[] locks = new Object[interns ? 0 : 5 * COUNT];
    for (int i = 0; i < locks.length; i++) locks[i] = new Object();
    for (int round = 0; round < 5; round++) {
      for (int i = round * COUNT; i < (round + 1) * COUNT; i++) {
        if (interns) {
          Integer.toString(i).intern();
        } else if (i % stride == 0) {
          contend(locks[i], rival);
        } else {
          inflate(locks[i], 257);
        }
      }
      System.out.println(residentSize());
    }
  }
}

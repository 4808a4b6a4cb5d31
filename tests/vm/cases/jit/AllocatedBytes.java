// The second tier allocates an object only on the ways where it escapes.
// fermata: -Xbatch
// fermata: -Xbatch -XX:-UseCompressedOops
import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.function.IntToLongFunction;

public class AllocatedBytes {
  static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
  static final int CALLS = 1 << 15;
  static final Cell ZERO = new Cell(0);
  static Object escaped;

  static final class Cell {
    long value;
    Cell next;

    Cell(long value) { this.value = value; }

    synchronized void add(long amount) { value += amount; }
  }

  static long always(int key) {
    Cell cell = new Cell(key);
    escaped = cell;
    return cell.value;
  }

  static long oneInFour(int key) {
    Cell cell = new Cell(key);
    if (key % 4 == 0) escaped = cell;
    return cell.value;
  }

  static long lockedOneInEight(int key) {
    Cell cell = new Cell(key);
    synchronized (cell) {
      cell.add(3);
      if (key % 8 == 0) {
        escaped = cell;
        if (!Thread.holdsLock(escaped)) return -1;
      }
    }
    return key;
  }

  static long cycleOneInFour(int key) {
    Cell one = new Cell(key), other = new Cell(1);
    one.next = other;
    other.next = one;
    long sum = one.next.next.value + other.value;
    if (key % 4 == 0) escaped = other;
    return sum;
  }

  static long merge(int key) {
    Cell cell = key % 3 == 0 ? new Cell(key) : new Cell(7);
    cell.add(1);
    return cell.value;
  }

  static long usedAfterEscaping(int key) {
    Cell cell = new Cell(key);
    if (key % 8 == 0) ignore(cell, 3);
    return key % 3 == 0 ? cell.value : -cell.value;
  }

  // Too deep to inline.
  static void ignore(Cell cell, int depth) {
    if (depth > 0) ignore(cell, depth - 1);
  }

  static long newOrNull(int key) {
    Cell cell = key % 3 == 0 ? null : new Cell(key);
    return cell != null ? cell.value : 1;
  }

  static long onlyTheLastOfALoop(int key) {
    Cell cell = new Cell(key);
    for (int i = 0; i < 8 + key % 2; i++) cell = new Cell(cell.value * 3 + i);
    escaped = cell;
    return cell.value;
  }

  static long loopFromAnOldObject(int key) {
    Cell cell = ZERO;
    for (int i = 0; i < 16 + key % 2; i++) cell = new Cell(cell.value * 3 + key);
    return cell.value;
  }

  static long arraysTakeTurns(int key) {
    int[] now = {key, 1}, next = new int[2];
    for (int i = 0; i < key % 8; i++) {
      next[0] = now[1];
      next[1] = now[0] + now[1];
      int[] old = now;
      now = next;
      next = old;
    }
    return now[1];
  }

  static long boxesInALoop(int key) {
    Long sum = (long) key;
    for (int i = 0; i < key % 8; i++) sum += i * 100;
    return sum;
  }

  static long bytesOf(IntToLongFunction method, long[] sum) {
    long before = THREADS.getCurrentThreadAllocatedBytes();
    for (int key = 0; key < CALLS; key++) sum[0] += method.applyAsLong(key);
    return THREADS.getCurrentThreadAllocatedBytes() - before;
  }

  static long warmBytesOf(IntToLongFunction method) {
    long[] cold = {0}, warm = {0};
    bytesOf(method, cold);
    // The shared loop meets a new function, and is compiled again.
    for (int i = 0; i < 4; i++) bytesOf(method, new long[1]);
    long bytes = bytesOf(method, warm);
    if (warm[0] != cold[0]) throw new AssertionError(warm[0] + " is not " + cold[0]);
    return bytes;
  }

  static void show(String name, IntToLongFunction method, long bytesOfOne) {
    System.out.println(name + ": " + Math.round(8.0 * warmBytesOf(method) / bytesOfOne) + " objects in 8 calls");
  }

  public static void main(String[] args) {
    long bytesOfOne = warmBytesOf(AllocatedBytes::always);
    show("one in four", AllocatedBytes::oneInFour, bytesOfOne);
    show("locked, one in eight", AllocatedBytes::lockedOneInEight, bytesOfOne);
    show("a cycle of two, one in four", AllocatedBytes::cycleOneInFour, bytesOfOne);
    show("merge", AllocatedBytes::merge, bytesOfOne);
    show("used after escaping, one in eight", AllocatedBytes::usedAfterEscaping, bytesOfOne);
    show("new or null", AllocatedBytes::newOrNull, bytesOfOne);
    show("only the last of a loop", AllocatedBytes::onlyTheLastOfALoop, bytesOfOne);
    show("a loop from an old object", AllocatedBytes::loopFromAnOldObject, bytesOfOne);
    show("arrays take turns", AllocatedBytes::arraysTakeTurns, bytesOfOne);
    show("boxes in a loop", AllocatedBytes::boxesInALoop, bytesOfOne);
  }
}

// Objects that escape analysis has removed come back whole when their frame is deoptimized.
// options: -Xmx32m
// fermata: -Xbatch
// fermata: -Xbatch -XX:+UseBiasedLocking
// fermata: -Xbatch -Xmn1m -XX:+MarkALot -XX:+SafepointALot
// fermata: -Xbatch -Xmn1m -XX:+DeoptimizeALot -XX:+VerifyHeap
import java.lang.management.*;
import java.util.*;
import java.util.concurrent.Semaphore;
import java.util.function.*;

public class RemovedObjects {
  /** Each method is called with the keys from 0 up, and so has reached the second tier when it meets this one. */
  static final int SURPRISE = 25_000;

  static final class Cell {
    boolean z; byte b; char c; short s; int i; long l; float f; double d;
    Cell next;
    Object other;

    Cell(int i, Cell next) {
      this.i = i;
      this.next = next;
    }

    synchronized int add(int x) { return i += x; }

    @Override public String toString() { return Arrays.asList(z, b, (int) c, s, i, l, f, d, next != null, other != null).toString(); }
  }

  static void show(Object... values) { System.out.println("  " + Arrays.deepToString(values)); }

  static long everyField(int key) {
    Cell untouched = new Cell(0, null), cell = new Cell(key, null);
    cell.z = (key & 8) != 0;
    cell.b += key;
    cell.c -= key;
    cell.s = (short) (key * 2);
    cell.l = -key * 0x100000001L;
    cell.f = key * -0f;
    cell.d = key / 3d;
    if (key == SURPRISE) show(cell, untouched);
    return cell.b + cell.c + cell.s + cell.l + (long) cell.d + untouched.i;
  }

  static long everyArray(int key) {
    boolean[] z = {false, (key & 8) != 0};
    byte[] b = {(byte) key, 0, -1};
    char[] c = {(char) -key};
    short[] s = {0, (short) (key * 2)};
    int[] i = {key, ~key, 0}, empty = {};
    long[] l = {(long) key << 40, -1};
    float[] f = {key, Float.NaN};
    double[] d = {-0d, key};
    Object[] texts = new String[] {null, "text"}, nested = {i, i};
    if (key == SURPRISE) show(z, b, c, s, empty, l, f, d, texts, texts.getClass(), nested, nested[0] == i, nested[1] == i);
    return b[0] + c[0] + s[1] + i[1] + l[0] + empty.length;
  }

  static long sharing(int key) {
    Cell shared = new Cell(key, null), twin = new Cell(key, null), left = new Cell(1, shared), right = new Cell(2, shared);
    shared.next = left;
    twin.other = twin;
    if (key == SURPRISE) {
      left.next.i++;
      show(right.next.i, twin.i, left.next == right.next, shared == twin, shared.next == left, twin.other == twin);
    }
    return right.next.i + twin.i;
  }

  static int changeInCallee(Cell cell, int key) {
    cell.i++;
    if (key == SURPRISE) cell.i += cell.toString().length();
    return cell.i;
  }

  // One object is in the locals of two frames, and another is on the operand stack, not yet constructed.
  static long sharedByFrames(int key) {
    Cell cell = new Cell(key, null);
    return new Cell(changeInCallee(cell, key), cell).next.i * 3L + cell.i;
  }

  static long loopsAndBranches(int key) {
    Cell sum = new Cell(0, null), last = new Cell(-1, null);
    for (int i = 0; i < 5; i++) {
      if ((key + i & 1) == 0) sum.b += 100; else sum.l -= key;
      Cell fresh = new Cell(last.i + i, null);
      if (key == SURPRISE && i == 3) show(sum, last, fresh, last == fresh);
      last = fresh;
    }
    Cell either = (key & 1) == 0 ? sum : last;
    either.i += 7;
    return sum.b + sum.l + sum.i * 3 + last.i;
  }

  static Cell published;

  static long escapeOnOnePath(int key) {
    Cell cell = new Cell(key, null);
    if (key % 4 == 0) published = cell;
    cell.i++;
    if (key == SURPRISE) show(published == cell, published);
    return published.i;
  }

  // The other thread can enter only if wait releases every level of the lock.
  static void awaitNotification(Cell cell) {
    Thread notifier = Waits.start("notifier", () -> {
      synchronized (cell) {
        cell.z = true;
        cell.notify();
      }
    });
    try {
      while (!cell.z) cell.wait();
      Waits.join(notifier);
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  static final Object REAL_LOCK = new Object();

  static long locks(int key) {
    Cell outer = new Cell(key, null), inner = new Cell(1, null), released = new Cell(2, null);
    released.add(key);
    synchronized (outer) {
      synchronized (REAL_LOCK) {
        synchronized (inner) {
          synchronized (outer) {
            outer.add(inner.add(1));
            if (key == SURPRISE) {
              show(Thread.holdsLock(outer), Thread.holdsLock(inner), Thread.holdsLock(REAL_LOCK), Thread.holdsLock(released));
              awaitNotification(outer);
            }
          }
        }
      }
      if (key == SURPRISE) show(Thread.holdsLock(outer), Thread.holdsLock(inner), Thread.holdsLock(REAL_LOCK));
    }
    if (key == SURPRISE) show(Thread.holdsLock(outer), outer, released);
    return outer.i + released.i;
  }

  static final class Carrier extends RuntimeException {
    final Cell cell;
    Carrier(Cell cell) {
      super(null, null, false, false);
      this.cell = cell;
    }
  }

  static long removedException(int key) {
    Cell cell = new Cell(key, null);
    try {
      try {
        synchronized (cell) {
          throw new Carrier(cell);
        }
      } finally {
        if (key == SURPRISE) show(Thread.holdsLock(cell), cell.i++);
      }
    } catch (Carrier e) {
      return e.cell == cell ? e.cell.i : -1;
    }
  }

  static class Base {
    int first() { return 1; }
    int second() { return 2; }
  }
  static class First extends Base {
    static { base = new First(); }
    @Override int first() { return 100; }
  }
  static class Second extends Base {
    static { base = new Second(); }
    @Override int second() { return 200; }
  }

  static Base base = new Base();

  // Too deep to inline, so that the caller is invalidated in the middle of a call.
  static Cell loadBelow(int depth, int key, String name, boolean throwsCell) {
    if (depth > 0) return loadBelow(depth - 1, key, name, throwsCell);
    try {
      // Another class is asked for now and then, or a guard here would leave the code first.
      if (key % 100 == 0) Class.forName(new String[] {"RemovedObjects", name}[key / SURPRISE]);
    } catch (ClassNotFoundException e) {
      throw new AssertionError(e);
    }
    if (throwsCell) throw new Carrier(new Cell(key, null));
    return new Cell(key, null);
  }

  static long invalidateWhileReturning(int key) {
    Cell cell = new Cell(base.first(), new Cell(key, null));
    synchronized (cell) {
      cell.other = loadBelow(20, key, "RemovedObjects$First", false);
      return ((Cell) cell.other).i + cell.next.add(cell.i) + base.first();
    }
  }

  static long invalidateWhileThrowing(int key) {
    Cell cell = new Cell(base.second(), new Cell(key, null));
    try {
      synchronized (cell) {
        return loadBelow(20, key, "RemovedObjects$Second", true).i;
      }
    } catch (Carrier e) {
      return e.cell.i + cell.next.add(cell.i) + base.second();
    }
  }

  static long boxes(int key) {
    int edge = 127 + (key & 1);
    Integer cached = edge, fresh = edge + 1, alias = fresh, low = -edge - 1;
    Long wide = (long) edge;
    Short half = (short) edge;
    Character letter = (char) edge;
    Byte small = (byte) key;
    Boolean truth = (key & 1) == 0;
    Double real = (double) key;
    if (key == SURPRISE) {
      show(cached == Integer.valueOf(127), low == Integer.valueOf(-128), fresh == Integer.valueOf(128), fresh == alias, wide == Long.valueOf(127),
          half == Short.valueOf((short) 127), letter == Character.valueOf((char) 127), small == Byte.valueOf(small), truth == Boolean.TRUE, real);
    }
    return cached + fresh + low + wide + half + letter + small + (cached == Integer.valueOf(edge) ? 1000 : 0);
  }

  record Point(int x, double y) {
    Point plus(Point other) { return new Point(x + other.x, y + other.y); }
  }

  static long lambdasAndRecords(int key) {
    Point origin = new Point(key, 0.5);
    long wide = key * 3L;
    int[] calls = {0};
    UnaryOperator<Point> move = point -> {
      if (calls[0]++ == 1 && key == SURPRISE) show(origin, point, wide, calls);
      return point.plus(origin);
    };
    return move.andThen(move).apply(new Point(1, wide)).x + calls[0];
  }

  static final List<Integer> LIST = new ArrayList<>(List.of(1, 20, 300));

  static long iterators(int key) {
    long sum = 0;
    for (int each : LIST) {
      for (Iterator<Integer> inner = List.of(key, each).iterator(); inner.hasNext(); ) {
        sum = sum * 7 + inner.next();
        if (key == SURPRISE && each == 20) show(sum, inner.hasNext());
      }
    }
    return sum;
  }

  static long loopEnteredLate() {
    Cell total = new Cell(0, null);
    synchronized (total) {
      for (int i = 0; i < 250_000; i++) {
        Cell step = new Cell(i, total);
        if (i == 240_000) show(step, step.next == total, Thread.holdsLock(total));
        step.next.l += step.add(1);
      }
    }
    return total.l;
  }

  static void exercise(String name, IntToLongFunction method) {
    System.out.println(name);
    long digest = 0;
    for (int key = 0; key < SURPRISE + 10; key++) digest = digest * 31 + method.applyAsLong(key);
    show(digest);
  }

  static volatile boolean isDone;
  static volatile Object garbage;

  static long sum(Cell chain) {
    long sum = 0;
    for (; chain != null; chain = chain.next) sum += chain.i + (chain.other instanceof long[] array ? array[7] : 0);
    return sum;
  }

  static int descend(int depth) { return depth == 0 ? 0 : descend(depth - 1) + 1; }

  // Rebuilding takes several allocations. Any of them may move the earlier ones, and `young`, which only they hold.
  static long chain(int key, Cell young) {
    Cell chain = new Cell(key, new Cell(key, new Cell(key, new Cell(key, young))));
    chain.other = new long[] {0, 0, 0, 0, 0, 0, 0, key};
    chain.next.next.other = chain.other;
    garbage = null;
    // A real call, at which DeoptimizeALot strikes often enough for some collections to fall within the rebuilding.
    chain.next.i += descend(20) - 20;
    // Each case is a guard of its own, so there are many failures before the compiler has seen them all.
    return switch (key < SURPRISE ? 0 : key / 1000 % 8) {
      case 1 -> sum(chain);
      case 2 -> sum(chain.next) + 2L * key;
      case 3 -> sum(chain.next.next) + 3L * key;
      case 4 -> sum(new Cell(0, chain));
      case 5 -> sum(new Cell(1, chain)) - 1;
      default -> 6L * chain.i + chain.next.next.next.next.i;
    };
  }

  static void rebuildAmidCollections() throws InterruptedException {
    Thread allocator = new Thread(() -> {
      while (!isDone) garbage = new byte[4000];
    });
    int wrong = 0;
    for (int key = 0; key < SURPRISE + 8000; key++) {
      if (key == SURPRISE - 5000) allocator.start();
      Cell young = new Cell(-key, null);
      garbage = young;
      if (chain(key, young) != 5L * key) wrong++;
    }
    isDone = true;
    allocator.join();
    System.out.println(wrong + " wrong chains");
  }

  static final Semaphore ARRIVED = new Semaphore(0), DUMPED = new Semaphore(0);

  static void pauseBelow(int depth, int key) {
    if (depth > 0) {
      pauseBelow(depth - 1, key);
    } else if (key % 100 == 0) {
      // Before the surprise there are permits enough, and the profile takes this way too.
      ARRIVED.release();
      DUMPED.acquireUninterruptibly();
    }
  }

  static long pauseWithLocks(int key) {
    Cell cell = new Cell(key, null);
    synchronized (REAL_LOCK) {
      synchronized (cell) {
        pauseBelow(20, key);
        return cell.add(1);
      }
    }
  }

  // A dump may leave a removed lock out, but not a real one.
  static void dumpRemovedLock() throws InterruptedException {
    DUMPED.release(SURPRISE / 100);
    Thread thread = Waits.start("pauser", () -> exercise("dump", RemovedObjects::pauseWithLocks));
    ARRIVED.acquire(SURPRISE / 100 + 1);
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    ThreadInfo info = Arrays.stream(threads.dumpAllThreads(true, true)).filter(each -> each.getThreadId() == thread.getId()).findAny().get();
    for (MonitorInfo monitor : info.getLockedMonitors()) {
      if (monitor.getClassName().equals(Cell.class.getName())) continue;
      show(monitor.getIdentityHashCode() == System.identityHashCode(REAL_LOCK), monitor.getLockedStackFrame());
    }
    show(threads.findMonitorDeadlockedThreads() == null);
    System.gc();
    DUMPED.release();
    Waits.join(thread);
  }

  public static void main(String[] args) throws InterruptedException {
    exercise("fields", RemovedObjects::everyField);
    exercise("arrays", RemovedObjects::everyArray);
    exercise("sharing", RemovedObjects::sharing);
    exercise("frames", RemovedObjects::sharedByFrames);
    exercise("loops and branches", RemovedObjects::loopsAndBranches);
    exercise("one path", RemovedObjects::escapeOnOnePath);
    exercise("locks", RemovedObjects::locks);
    exercise("exception", RemovedObjects::removedException);
    exercise("returning", RemovedObjects::invalidateWhileReturning);
    exercise("throwing", RemovedObjects::invalidateWhileThrowing);
    exercise("boxes", RemovedObjects::boxes);
    exercise("lambdas and records", RemovedObjects::lambdasAndRecords);
    exercise("iterators", RemovedObjects::iterators);
    show(loopEnteredLate());
    rebuildAmidCollections();
    dumpRemovedLock();
  }
}

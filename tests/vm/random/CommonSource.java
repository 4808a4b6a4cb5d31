/**
 * The superclass of every program, which javac then compiles once for a whole batch. It keeps nothing that a program
 * changes, so a digest does not depend on the batch. Its profile does: what must look cold belongs in the program.
 */
final class CommonSource {
    static final String TEXT = """
        import java.lang.invoke.MethodHandles;
        import java.security.PrivilegedAction;
        import java.util.*;
        class Common {
          // No branch, so the guard that fails in round `from` is that of whatever uses the value.
          static int phased(int round, int from, int early, int late) { return early + (late - early & from - 1 - round >> 31); }

          static final class Cell {
            boolean z; byte b; char c; short s; int i; long l; float f; double d; Cell next; Object other;
            Cell() {}
            Cell(int x) { b = (byte) x; c = (char) ~x; s = (short) (x * 77); i = x; l = x * 0x100000001L; f = x; d = x * 0.5; }
            Cell(int x, Cell next) { this(x); this.next = next; }
            long sum() { return (z ? 1 : 0) + 3 * b + 5 * c + 7 * s + 11 * i + l + Float.floatToIntBits(f) + Double.doubleToLongBits(d); }
            synchronized int add(int x) { return i += x; }
            synchronized int addTwice(int x) { return add(x) + add(1); }
            synchronized int divide(int x) { b++; return i / x; }
          }
          // Small enough to be inlined even where it seldom runs.
          static final class Link implements Cloneable {
            int i; byte b; Link next; Object other;
            Link(int i) { this.i = i; }
            Link(int i, Link next) { this.i = i; this.next = next; }
            int sum() { return i + 3 * b; }
            Link copy() { try { return (Link) clone(); } catch (CloneNotSupportedException e) { throw new AssertionError(e); } }
            Link plus(Link link) { return new Link(i + link.i); }
            synchronized int add(int x) { return i += x; }
            synchronized int divide(int x) { b++; return i / x; }
          }
          // Too deep to inline.
          static int touch(Link link, int depth) {
            if (depth > 0) return touch(link, depth - 1);
            if (link.next != null) link.next.b++;
            return Thread.holdsLock(link) ? link.i++ : link.i--;
          }
          record Pair(int number, double real, Cell cell) {
            Pair plus(int x) { return new Pair(number + x, real * 0.5, cell); }
          }
          record Range(int from, int count) implements Iterable<Integer> {
            @Override public Iterator<Integer> iterator() {
              return new Iterator<>() {
                int taken;
                @Override public boolean hasNext() { return taken < count; }
                @Override public Integer next() { return from + taken++; }
              };
            }
          }
          static final List<Integer> LIST = new ArrayList<>(List.of(3, -129, 127, 128));

          interface Shape { int area(int x); }
          abstract static class Solid implements Shape { int weigh(Cell cell) { return cell.i++; } }
          static class Cube extends Solid { @Override public int area(int x) { return 6 * x; } }
          static final class Die extends Cube { @Override int weigh(Cell cell) { return cell.b += 100; } }
          static final class Ball extends Solid { @Override public int area(int x) { return x * x; } }
          static final class Cone extends Solid {
            @Override public int area(int x) { return x - 9; }
            @Override int weigh(Cell cell) { return cell.add(5); }
          }
          static final class Ring extends Solid {
            @Override public int area(int x) { return 999 / (x & 3); }
            @Override int weigh(Cell cell) { cell.other = cell; throw new Quiet(cell.s); }
          }
          // Each longer prefix has more classes, and the first classes are the commonest.
          static final Solid[] SOLIDS = {new Cube(), new Die(), new Cube(), new Ball(), new Cube(), new Die(), new Cube(), new Cone(), new Ring(), null};
          static final Object[] THINGS = {new Cube(), new Die(), new Ball(), null, "text", new int[1], new Cube[1], 7};

          static class Oops extends RuntimeException {
            final int code;
            Oops(int code) { this.code = code; }
            Oops(int code, boolean hasTrace) { super(null, null, false, hasTrace); this.code = code; }
          }
          static final class Worse extends Oops { Worse(int code) { super(code); } }
          static final class Quiet extends Oops { Quiet(int code) { super(code, false); } }
          static final Quiet READY = new Quiet(-1);
          record Resource(Cell cell, int key) implements AutoCloseable {
            @Override public void close() { cell.s += 12345; failAtZero(key); }
          }
          static int failAtZero(int key) { if (key == 0) throw new Quiet(4); return key; }
          static int failLocked(Object lock, int key) { synchronized (lock) { return failAtZero(key) + 1; } }
          static int failFinally(Cell cell, int key) { try { return failAtZero(key); } finally { cell.c--; } }
          static synchronized int failBelow(int depth, int key) { return depth == 0 ? failAtZero(key) : failBelow(depth - 1, key) + 1; }

          // Too deep to inline, so the caller's code is invalidated while it awaits a reference or an exception.
          static Cell loadBelow(int depth, int wait, String name, int key) {
            if (depth > 0) return loadBelow(depth - 1, wait, name, key);
            try {
              if (wait == 0) Class.forName(name);
            } catch (ClassNotFoundException e) {
              throw new AssertionError(e);
            }
            return new Cell(failAtZero(key));
          }

          static Class<?> ownClass() { return MethodHandles.lookup().lookupClass(); }
          record Action(Cell cell, int key) implements PrivilegedAction<Cell> {
            @Override public Cell run() { cell.i += failAtZero(key); return cell; }
          }

          static final Class<?>[] KINDS = {Cube.class, Solid.class, Object[].class, int[].class, Shape.class, Cube[].class, String[].class, int.class,
              Die[][].class, Shape[].class, Object.class, int[][].class, Cloneable.class, Die.class, Object[][].class, Die[].class};

          // Fours: a word, its copy, and two that differ from it in one character.
          static final String[] WORDS = new String[64];
          static {
            int[] lengths = {0, 1, 3, 4, 7, 8, 9, 15, 16, 17, 25, 31, 32, 33, 64, 70};
            for (int i = 0; i < 64; i++) {
              char[] word = new char[lengths[i / 4]];
              Arrays.fill(word, i / 4 % 3 == 2 ? (char) 0x161 : 'a');
              if (i % 4 >= 2 && word.length > 0) word[i % 4 == 2 ? word.length - 1 : word.length / 3]++;
              WORDS[i] = new String(word);
            }
          }

          // The first half of each is ordinary, so that a sum of reals can stay finite; the second has the extremes.
          static final int HALF = 3400;
          static final boolean[] ALL_boolean = new boolean[2 * HALF]; static final byte[] ALL_byte = new byte[2 * HALF];
          static final char[] ALL_char = new char[2 * HALF]; static final short[] ALL_short = new short[2 * HALF];
          static final int[] ALL_int = new int[2 * HALF]; static final long[] ALL_long = new long[2 * HALF];
          static final float[] ALL_float = new float[2 * HALF]; static final double[] ALL_double = new double[2 * HALF];
          static {
            Random random = new Random(2);
            long[] whole = {0, -1, 1, -128, 127, -32768, 32767, Integer.MIN_VALUE, Integer.MAX_VALUE, Long.MIN_VALUE, Long.MAX_VALUE};
            double[] reals = {0, -0d, 0, -0d, Double.NaN, 1 / 0d, -1 / 0d, Float.MIN_VALUE, Double.MIN_VALUE, Float.MAX_VALUE, 3e9};
            for (int i = 0; i < 2 * HALF; i++) {
              boolean isExtreme = i >= HALF && random.nextBoolean();
              long x = ALL_long[i] = isExtreme ? whole[random.nextInt(11)] : random.nextLong();
              ALL_boolean[i] = x < 0; ALL_byte[i] = (byte) x; ALL_char[i] = (char) x; ALL_short[i] = (short) x; ALL_int[i] = (int) x;
              ALL_double[i] = isExtreme ? reals[random.nextInt(11)] : (random.nextDouble() - 0.3) * (1 << random.nextInt(20));
              ALL_float[i] = (float) ALL_double[i];
            }
          }
          static int start(int round, int salt) { return (round & 1) * HALF + (round * 7 + salt * 53) % 200; }
          static int length(int round, int salt) { return round % 32 == 25 ? 1000 + salt * 20 + round : (round * 37 + salt) % 101; }

          // Blind to the bits of a NaN, which the specification leaves open.
          static long digestOf(Object value, int depth) {
            if (value == null || depth == 0) return -1;
            if (value instanceof Cell cell) {
              int sharing = (cell.next == cell ? 1 : 0) + (cell.other == cell.next ? 2 : 0) + (Thread.holdsLock(cell) ? 4 : 0);
              return cell.sum() + sharing + 31 * digestOf(cell.next, depth - 1) + 37 * digestOf(cell.other, depth - 1);
            }
            if (value instanceof Link link) {
              int sharing = (link.next == link ? 1 : 0) + (link.next != null && link.next.next == link ? 2 : 0) + (Thread.holdsLock(link) ? 4 : 0);
              return 8L * link.sum() + sharing + 31 * digestOf(link.next, depth - 1) + 37 * digestOf(link.other, depth - 1);
            }
            if (value instanceof Pair pair) return pair.number + Double.doubleToLongBits(pair.real) + digestOf(pair.cell, depth - 1);
            if (value instanceof Object[] array) {
              long digest = array.getClass().getName().hashCode();
              for (Object each : array) digest = digest * 31 + digestOf(each, depth - 1) + (each == array[0] ? 1 : 0);
              return digest;
            }
            if (value.getClass().isArray()) return Arrays.deepHashCode(new Object[] {value});
            return value.getClass().getName().hashCode() + (value instanceof Comparable ? value.hashCode() : 0);
          }
        }
        """;
}

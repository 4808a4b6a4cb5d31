// Loops over primitive arrays give the results of their scalar order, at every length, alignment and overlap.
// fermata: -Xbatch
// fermata: -Xbatch -XX:LoopStripMiningIter=5 -XX:+SafepointALot -Xmn1m
import java.lang.reflect.Array;
import java.util.*;

public class VectorLoops {
  /** `k` serves as an offset, a shift count or an operand. */
  interface Loop<T> { void run(T a, T b, int from, int end, int k); }

  /** REACH is more than the widest vector of bytes. The MARGIN around a loop's range shows stores outside it. */
  static final int REACH = 66, MARGIN = REACH + 2, SIZE = 4500;
  static final boolean[] BOOLEANS = new boolean[SIZE];
  static final byte[] BYTES = new byte[SIZE];
  static final char[] CHARS = new char[SIZE];
  static final short[] SHORTS = new short[SIZE];
  static final int[] INTS = new int[SIZE];
  static final long[] LONGS = new long[SIZE];
  static final float[] FLOATS = new float[SIZE], FINITE_FLOATS = new float[SIZE];
  static final double[] DOUBLES = new double[SIZE], FINITE_DOUBLES = new double[SIZE];

  static void fillSources() {
    Random random = new Random(1);
    long[] whole = {0, -1, -128, 127, -32768, 32767, Integer.MIN_VALUE, Integer.MAX_VALUE, Long.MIN_VALUE, Long.MAX_VALUE};
    double[] reals = {0, -0d, 0, -0d, Double.NaN, 1 / 0d, -1 / 0d, Float.MIN_VALUE, Double.MIN_VALUE, Float.MAX_VALUE};
    for (int i = 0; i < SIZE; i++) {
      long x = LONGS[i] = random.nextInt(3) == 0 ? whole[random.nextInt(10)] : random.nextLong();
      BOOLEANS[i] = x < 0;
      BYTES[i] = (byte) x;
      CHARS[i] = (char) x;
      SHORTS[i] = (short) x;
      INTS[i] = (int) x;
      // The magnitudes differ, so another order of additions rounds differently.
      FINITE_FLOATS[i] = (float) (FINITE_DOUBLES[i] = (random.nextDouble() - 0.4) * (1 << random.nextInt(24)));
      FLOATS[i] = (float) (DOUBLES[i] = random.nextBoolean() ? reals[random.nextInt(10)] : FINITE_DOUBLES[i]);
    }
  }

  static long digest;

  static void note(long value) { digest = digest * 1000003 + value; }

  // Like Arrays.hashCode, this is blind to the bits of a NaN, which the specification leaves open.
  static void note(double value) { note(Double.doubleToLongBits(value)); }

  @SuppressWarnings("unchecked")
  static <T> T slice(T source, int start, int length) {
    Object slice = Array.newInstance(source.getClass().getComponentType(), length);
    System.arraycopy(source, start, slice, 0, length);
    return (T) slice;
  }

  static <T> void run(Loop<T> loop, T a, T b, int from, int end, int k) {
    try {
      loop.run(a, b, from, end, k);
    } catch (ArrayIndexOutOfBoundsException e) {
      note(e.getMessage().hashCode());
    } catch (NullPointerException | ArithmeticException e) {
      note(e.getClass().getName().hashCode());
    }
    note(Arrays.deepHashCode(new Object[] {a, b == a ? null : b}));
  }

  static <T> long sweep(T source, Loop<T> loop, int shortest, int longest, int step, boolean isShared) {
    for (int length = shortest; length <= longest; length++) {
      for (int k = length % step - REACH; k <= REACH; k += step) {
        int from = MARGIN + (length + k & 3), size = from + length + MARGIN;
        T a = slice(source, length % 101, size);
        run(loop, a, isShared ? a : slice(source, 150 + k, size), from, from + length, k);
      }
    }
    return digest;
  }

  // Every round before the failing one must have had its effect, and no later one.
  static <T> long leaveBounds(T source, Loop<T> loop) {
    for (int size = 90; size < 130; size += 3) {
      run(loop, slice(source, 0, size), slice(source, 9, 200), MARGIN, 150, 1);
      run(loop, slice(source, 0, 200), slice(source, 9, size), MARGIN, 150, -1);
    }
    T a = slice(source, 0, 200);
    run(loop, a, a, -1, 100, 2);
    run(loop, a, a, MARGIN, Integer.MAX_VALUE, 2);
    run(loop, a, a, MARGIN, 100, Integer.MAX_VALUE);
    run(loop, a, a, 100, MARGIN, 2);
    run(loop, a, null, MARGIN, MARGIN, 2);
    run(loop, a, null, MARGIN, 100, 2);
    return digest;
  }

  // The first sweep is long enough to reach the second tier, and shows it neither an overlap nor a failure.
  static <T> void check(String name, T source, Loop<T> loop) {
    digest = 0;
    System.out.printf("%s: warming %x, short %x, long %x, shared %x, long and shared %x, out of bounds %x%n", name,
        sweep(source, loop, 2000, 2001, 1, false), sweep(source, loop, 0, 100, 9, false), sweep(source, loop, 4095, 4097, 23, false),
        sweep(source, loop, 0, 100, 3, true), sweep(source, loop, 1023, 1025, 3, true), leaveBounds(source, loop));
  }

  // One operation that has no vector form keeps a whole loop scalar, so these have as few as can be.
  static void simplestLoops() {
    check("boolean copy", BOOLEANS, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i + k] = b[i]; });
    check("byte difference", BYTES, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] -= b[i + k]; });
    check("char sum", CHARS, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i + k] += b[i]; });
    check("short product", SHORTS, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] *= b[i + k]; });
    check("int parity", INTS, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i + k] ^= b[i]; });
    check("long sum", LONGS, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i + k] += b[i]; });
    check("float product", FLOATS, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i + k] *= b[i]; });
    check("double quotient", DOUBLES, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] /= b[i + k]; });
    check("int total", INTS, (a, b, from, end, k) -> { int x = k; for (int i = from; i < end; i++) x += a[i]; note(x); });
    check("char total", CHARS, (a, b, from, end, k) -> { int x = k; for (int i = from; i < end; i++) x += a[i]; note(x); });
    check("long total", LONGS, (a, b, from, end, k) -> { long x = k; for (int i = from; i < end; i++) x ^= a[i]; note(x); });
  }

  static void narrowElements() {
    check("boolean logic", BOOLEANS, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] = a[i] & b[i + k] ^ !b[i]; });
    check("boolean fill", BOOLEANS, (a, b, from, end, k) -> { boolean x = k > 0; for (int i = from; i < end; i++) a[i] = b[i] | x; });
    check("byte offset", BYTES, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i + k] = (byte) (b[i] + 1); });
    check("byte product", BYTES, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] *= b[i] - k; });
    check("byte shifts", BYTES, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] = (byte) (a[i] >>> k ^ b[i] >> 3 ^ b[i] << 2); });
    check("byte average", BYTES, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] = (byte) ((a[i] & 255) + (b[i] & 255) >> 1); });
    check("byte extremes", BYTES, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] = (byte) Math.min(Math.abs(a[i]), b[i] + k); });
    check("char offset", CHARS, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] -= b[i + k - 1]; });
    check("char shifts", CHARS, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] = (char) (a[i] >> k | b[i] << 9); });
    check("char extremes", CHARS, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] = (char) Math.max(a[i], b[i]); });
    check("short offset", SHORTS, (a, b, from, end, k) -> { for (int i = from; i <= end; i++) a[i - k] = (short) (-b[i] * a[i]); });
    check("short shifts", SHORTS, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] = (short) (a[i] >>> 5 ^ a[i] * b[i] >> k); });
  }

  static void wideElements() {
    check("int arithmetic", INTS, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] = (a[i] * b[i] - k | 5) & ~b[i]; });
    check("int shifts", INTS, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] = (a[i] << k) + (b[i] >> k) ^ b[i] >>> 33; });
    check("int shifts by elements", INTS, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] = a[i] << b[i] ^ a[i] >> b[i]; });
    check("int extremes", INTS, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] = Math.max(Math.abs(a[i]), Math.min(-b[i], k)); });
    check("int division", INTS, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] = b[i] / 7 + a[i] / (k - Integer.MAX_VALUE); });
    check("int offsets", INTS, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i + k] = b[i + k - 1] + b[i]; });
    check("int constant offsets", INTS, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] = b[i - 7] + b[i + 1]; });
    check("int two stores", INTS, (a, b, from, end, k) -> { for (int i = from; i < end; i++) { a[i] += k; b[i + k] = a[i + 1] ^ 9; } });
    check("int counter", INTS, (a, b, from, end, k) -> { for (int i = from; i <= end; i++) a[i] = b[i] + i * k; });
    check("int overwritten operand", INTS, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] += b[from + 9]; });
    // The test has never held when the loop is compiled, so it becomes a check that no vector may pass over.
    check("int late exit", INTS, (a, b, from, end, k) -> { int last = end - from < 999 ? from + 40 : -1; for (int i = from; i < end && i + 1 != last; i++) a[i] += b[i]; });
    check("int downwards", INTS, (a, b, from, end, k) -> { for (int i = end - 1; i >= from; i--) a[i + k] = b[i] + 1; });
    check("int whole array", INTS, (a, b, from, end, k) -> { for (int i = 0; i < a.length; i++) a[i] ^= b[i] + k; });
    check("int widening", INTS, (a, b, from, end, k) -> {
      for (int i = from; i < end; i++) a[i] += BYTES[i + k] * CHARS[i] - SHORTS[i] + (BYTES[i] & 255);
    });
    check("long arithmetic", LONGS, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] = a[i] * b[i + k] - k ^ 1L << 40; });
    check("long shifts", LONGS, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] = (a[i] << k) + (b[i] >> k) | b[i] >>> 33; });
    check("long extremes", LONGS, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] = Math.max(Math.abs(a[i]), Math.min(-b[i], k)); });
  }

  static void realElements() {
    check("float arithmetic", FLOATS, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] = (a[i] * b[i + k] + 0.1f) / k; });
    check("float minimum", FLOATS, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] = Math.min(a[i], b[i + k]); });
    check("float maximum", FLOATS, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] = Math.max(-a[i], b[i]); });
    check("float root", FLOATS, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] = (float) Math.sqrt(b[i]) - Math.abs(a[i]); });
    check("float to int", FLOATS, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] = (int) (b[i] * k); });
    check("double arithmetic", DOUBLES, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i + k] = b[i] * k + a[i] / 3; });
    check("double minimum", DOUBLES, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] = Math.min(0 - a[i], b[i + k]); });
    check("double maximum", DOUBLES, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] = Math.max(-a[i], b[i] + 0); });
    check("double root", DOUBLES, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] = Math.sqrt(b[i]) * Math.abs(a[i]); });
  }

  static void reductions() {
    check("int reductions", INTS, (a, b, from, end, k) -> {
      int sum = k, parity = k, any = 0, all = -1;
      for (int i = from; i < end; i++) {
        sum += a[i] * b[i + k];
        parity ^= a[i];
        any |= 1 << b[i];
        all &= ~(1 << a[i]);
      }
      note(Arrays.hashCode(new int[] {sum, parity, any, all}));
    });
    check("long reductions", LONGS, (a, b, from, end, k) -> {
      long sum = k, parity = k, any = 0, all = -1;
      for (int i = from; i < end; i++) {
        sum += a[i];
        parity ^= b[i + k];
        any |= b[i] & a[i] & a[i + 1] & b[i + 1];
        all &= a[i] | b[i] | a[i + 1] | b[i + 1];
      }
      note(Arrays.hashCode(new long[] {sum, parity, any, all}));
    });
    check("bytes into an int", BYTES, (a, b, from, end, k) -> {
      int sum = 0;
      for (int i = from; i < end; i++) sum += a[i] - (b[i] & 255);
      note(sum);
    });
    check("ints into a long", INTS, (a, b, from, end, k) -> {
      long sum = 0;
      for (int i = from; i < end; i++) sum += a[i] * b[i];
      note(sum);
    });
    check("running sum", INTS, (a, b, from, end, k) -> { for (int i = from; i < end; i++) a[i] = k += b[i]; });
    check("sum in a handler", INTS, (a, b, from, end, k) -> {
      int sum = 0, i = from;
      try {
        for (; i < end; i++) sum += a[i] + b[i + k];
      } finally {
        note(sum * 1000L + i);
      }
    });
    check("float sum", FINITE_FLOATS, (a, b, from, end, k) -> {
      float sum = -0f;
      for (int i = from; i < end; i++) sum += a[i] * b[i];
      note(sum);
    });
    check("double sum", FINITE_DOUBLES, (a, b, from, end, k) -> {
      double sum = -0d;
      for (int i = from; i < end; i++) sum += a[i] - b[i + k];
      note(sum);
    });
  }

  public static void main(String[] args) {
    fillSources();
    simplestLoops();
    narrowElements();
    wideElements();
    realElements();
    reductions();
  }
}

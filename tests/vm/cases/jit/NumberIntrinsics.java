// The methods of Math that become instructions, and comparisons whose other outcome has been left out. Each case
// is compiled on ordinary numbers, and then meets every pair of special ones.
// options: -XX:-OmitStackTraceInFastThrow
// fermata: -Xbatch -XX:CompileThreshold=20 -XX:TieredStopAtLevel=1
// fermata: -Xbatch -XX:CompileThreshold=20 -XX:Tier4InvocationThreshold=100
import java.util.function.DoubleBinaryOperator;
import java.util.function.LongBinaryOperator;

public class NumberIntrinsics {
  static final double[] REALS = {0, -0.0, 1, -1, 0.1, 3, 1e300, -1e-300, Double.MIN_VALUE, Float.MAX_VALUE, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY};
  static final long[] WHOLES = {0, 1, -1, 2, 46_341, -65_536, 32_768, Integer.MAX_VALUE, Integer.MIN_VALUE, 1L << 32, 3_037_000_500L, Long.MAX_VALUE, Long.MIN_VALUE};

  static void reals(String name, DoubleBinaryOperator function) {
    for (int i = 0; i < 1000; i++) function.applyAsDouble(1 + i % 7, 10.5);
    long digest = 0;
    for (double x : REALS) {
      for (double y : REALS) digest = digest * 31 + Double.hashCode(function.applyAsDouble(x, y));
    }
    System.out.println(name + " " + digest);
  }

  static void wholes(String name, LongBinaryOperator function) {
    for (int i = 0; i < 1000; i++) function.applyAsLong(1 + i % 7, 10);
    long digest = 0;
    for (long x : WHOLES) {
      for (long y : WHOLES) {
        try {
          digest = digest * 31 + function.applyAsLong(x, y);
        } catch (ArithmeticException e) {
          digest = digest * 31 + e.getMessage().hashCode();
        }
      }
    }
    System.out.println(name + " " + digest);
  }

  static final class Fields {
    byte small;
    char wide;
    long count;
    double real;
    Object object;

    long sum() { return small + wide + count + (long) real + (object == null ? 0 : 1); }
  }

  static Fields escaped;

  // A field of a new object is known to be zero only until something may have written it.
  static long readsNewFields(long x, long y) {
    Fields fields = escaped = new Fields(), other = x % 2 == 0 ? fields : new Fields();
    long sum = fields.sum();
    other.count = y;
    sum += fields.sum();
    fields.small = -3;
    fields.wide = 100;
    for (int i = 0; i < (y & 3); i++) {
      sum += fields.sum();
      escaped.real += 2;
      escaped.object = fields;
    }
    return sum * 3 + fields.sum();
  }

  // The checks do not change in the loop, but do not run in every round, so they are tested once in front of it.
  static long checksInLoop(long x, long y) {
    long sum = 0;
    for (int i = 0; i < 100; i++) {
      if ((i & 3) != 0) sum += Math.addExact(x, y) ^ Math.multiplyExact((int) x, (int) y);
    }
    return sum;
  }

  public static void main(String[] args) {
    reals("min", (x, y) -> Math.min(x, y));
    reals("max", (x, y) -> Math.max(x, y));
    reals("float min", (x, y) -> Math.min((float) x, (float) y));
    reals("float max", (x, y) -> Float.max((float) x, (float) y));
    reals("with constants", (x, y) -> Math.max(-0.0, Math.min(x, 0.0)) * y);
    reals("same twice", (x, y) -> Math.max(x, x) / Math.min(y, y));
    reals("bits of NaN", (x, y) -> x != x && y != y ? 0 : Long.hashCode(Double.doubleToRawLongBits(Math.min(x, y)) + 3 * Double.doubleToRawLongBits(Math.max(x, y))));
    reals("fma", (x, y) -> Math.fma(x, y, -0.3));
    reals("fma of three", (x, y) -> Math.fma(x, y, x) + Math.fma(x, y, y) + Math.fma(x, x, x) + Math.fma(3, y, x));
    reals("float fma", (x, y) -> Math.fma((float) x, 0.1f, (float) y));
    reals("signum", (x, y) -> Math.signum(x) * Math.signum((float) y));
    reals("less", (x, y) -> x < y ? 1 : 2);
    reals("at most", (x, y) -> x <= y ? 1 : 2);
    reals("greater", (x, y) -> x > y ? 1 : 2);
    reals("at least", (x, y) -> x >= y ? 1 : 2);
    reals("not greater", (x, y) -> !(y > x) ? 1 : 2);
    reals("not less", (x, y) -> !(y < x) ? 1 : 2);
    reals("equal", (x, y) -> x == y ? 1 : 2);
    reals("always equal", (x, y) -> y == 10.5 ? 1 : 2);
    wholes("less", (x, y) -> x < y ? 1 : 2);
    wholes("add", (x, y) -> Math.addExact(x, y));
    wholes("subtract", (x, y) -> Math.subtractExact(x, y));
    wholes("multiply", (x, y) -> Math.multiplyExact(x, y));
    wholes("multiply by an int", (x, y) -> Math.multiplyExact(x, (int) y));
    wholes("add ints", (x, y) -> Math.addExact((int) x, (int) y));
    wholes("subtract ints", (x, y) -> Math.subtractExact((int) x, (int) y));
    wholes("multiply ints", (x, y) -> Math.multiplyExact((int) x, (int) y));
    wholes("with constants", (x, y) -> Math.subtractExact(0, (int) x) + Math.multiplyExact(y, 1L << 40));
    wholes("same twice", (x, y) -> Math.addExact(x, x) ^ Math.multiplyExact((int) y, (int) y));
    wholes("result unused", (x, y) -> Math.addExact(x, y) * 0);
    wholes("in a loop", NumberIntrinsics::checksInLoop);
    wholes("new fields", NumberIntrinsics::readsNewFields);
  }
}

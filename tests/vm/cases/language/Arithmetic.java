// Every arithmetic bytecode on the values at which C++ and Java disagree.
import java.util.*;
import java.util.function.*;

public class Arithmetic {
  static final long[] integers = {0, 1, -1, 7, -7, 31, 32, 33, 63, 64, 255, 65535, Integer.MIN_VALUE, Integer.MAX_VALUE,
      (1 << 24) + 1, (1L << 53) + 1, Long.MIN_VALUE, Long.MAX_VALUE};
  static final double[] reals = {0.0, -0.0, 1, -1, 0.1, -2.5, 3e9, -3e9, 1e19, Float.MIN_VALUE, Float.MAX_VALUE,
      Double.MIN_VALUE, Double.MAX_VALUE, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.NaN};

  static List<Object> ofInts(int a, int b) {
    return List.of(a + b, a - b, a * b, a << b, a >> b, a >>> b, a & b, a | b, a ^ b, -a, a < b, a >= b, (byte) a,
        (short) a, (int) (char) a, (float) a, (double) a, b == 0 ? 0 : a / b, b == 0 ? 0 : a % b);
  }

  static List<Object> ofLongs(long a, long b) {
    return List.of(a + b, a - b, a * b, a << b, a >> b, a >>> b, a & b, a | b, a ^ b, -a, a < b, a == b, (int) a,
        (float) a, (double) a, b == 0 ? 0 : a / b, b == 0 ? 0 : a % b, Math.multiplyHigh(a, b));
  }

  static List<Object> ofFloats(float a, float b) {
    return List.of(a + b, a - b, a * b, a / b, a % b, -a, a < b, a > b, a == b, (int) a, (long) a, Math.fma(a, b, a));
  }

  static List<Object> ofDoubles(double a, double b) {
    return List.of(a + b, a - b, a * b, a / b, a % b, -a, a < b, a > b, a != b, (int) a, (long) a, (float) a,
        Math.sqrt(a), Math.min(a, b), Math.fma(a, b, a), StrictMath.pow(a, b), StrictMath.sin(a));
  }

  // The specification allows an error in the last place, but not in the special cases.
  static List<Float> ofFunctions(double a, double b) {
    return Arrays.stream(new double[] {Math.pow(a, b), Math.sin(a), Math.cos(a), Math.tan(a), Math.exp(a), Math.log(a),
        Math.log10(a)}).mapToObj(value -> (float) value).toList();
  }

  public static void main(String[] arguments) {
    for (long a : integers) {
      for (long b : integers) System.out.println(ofInts((int) a, (int) b).toString() + ofLongs(a, b));
    }
    for (double a : reals) {
      for (double b : reals) System.out.println(ofFloats((float) a, (float) b).toString() + ofDoubles(a, b) + ofFunctions(a, b));
    }
    for (int power = 0; power < 23; power++) System.out.println(Math.pow(10, power) + " " + Math.log10(Math.pow(10, power)));
  }
}

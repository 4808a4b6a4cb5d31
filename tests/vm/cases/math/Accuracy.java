// The functions of Math that the VM computes itself are within 1 ulp of the exact result, are semi-monotonic,
// and give the same bits once their callers are compiled.
// fermata: -Xbatch -XX:CompileThreshold=2000
// labels: slow
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.Random;
import java.util.function.DoubleFunction;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

public class Accuracy {
  static final Random RANDOM = new Random(1);
  static final int SAMPLES = 150, SIGNIFICAND_BITS = 53;

  // Evenly over the exponents.
  static DoubleStream between(double least, double most) {
    return RANDOM.longs(SAMPLES, Double.doubleToLongBits(least), Double.doubleToLongBits(most)).mapToDouble(Double::longBitsToDouble);
  }

  static DoubleStream around(double... values) {
    return Arrays.stream(values).flatMap(value -> DoubleStream.of(Math.nextDown(value), value, Math.nextUp(value)));
  }

  static double[] all(DoubleStream... parts) { return Arrays.stream(parts).flatMapToDouble(part -> part).toArray(); }

  // The multiple of 2^exponent that is nearest to a multiple of pi/2, which is where reducing an angle loses
  // most bits. Its significand is the last denominator that fits, of the continued fraction of their ratio.
  static double hardestAngle(int exponent) {
    BigInteger divisor = BigInteger.ONE.shiftLeft(4 * SIGNIFICAND_BITS);
    BigInteger rest = Exact.of(Math.scalb(1.0, exponent)).multiply(new BigDecimal(divisor))
        .divide(Exact.HALF_PI, 0, RoundingMode.DOWN).toBigInteger().mod(divisor);
    for (BigInteger previous = BigInteger.ZERO, denominator = BigInteger.ONE;;) {
      BigInteger[] division = divisor.divideAndRemainder(rest);
      BigInteger next = division[0].multiply(denominator).add(previous);
      if (next.bitLength() > SIGNIFICAND_BITS) return Math.scalb(denominator.doubleValue(), exponent);
      previous = denominator;
      denominator = next;
      divisor = rest;
      rest = division[1];
    }
  }

  static boolean isWithinAnUlp(double result, BigDecimal exact) {
    if (Double.isInfinite(result)) return result == exact.doubleValue();
    return exact.subtract(Exact.of(result)).abs().compareTo(Exact.of(Math.ulp(result))) < 0;
  }

  // Goes to the nearest place above x where the result changes, and looks for a step back around it.
  static boolean stepsBack(DoubleUnaryOperator function, DoubleFunction<BigDecimal> exact, double x) {
    double low = x, high = x, first = function.applyAsDouble(x);
    for (double step = Math.ulp(x); function.applyAsDouble(high) == first && step < 1; step *= 2) high = x + step;
    while (Math.nextUp(low) < high) {
      double middle = low + (high - low) / 2;
      if (function.applyAsDouble(middle) == first) low = middle; else high = middle;
    }
    int direction = Double.compare(function.applyAsDouble(high), first);
    for (int steps = 0; steps < 8 && Math.ulp(high) < 0x1p-10; steps++, high = Math.nextUp(high)) {
      int change = Double.compare(function.applyAsDouble(Math.nextUp(high)), function.applyAsDouble(high));
      if (change * direction < 0 && exact.apply(Math.nextUp(high)).compareTo(exact.apply(high)) * change < 0) return true;
    }
    return false;
  }

  static void test(String name, DoubleUnaryOperator function, DoubleFunction<BigDecimal> exact, double[] arguments) {
    double[] first = Arrays.stream(arguments).map(function).toArray();
    int faults = 0;
    for (int index = 0; index < arguments.length; index++) {
      double x = arguments[index];
      String fault = !isWithinAnUlp(first[index], exact.apply(x)) ? "is over an ulp off"
          : stepsBack(function, exact, x) ? "is not semi-monotonic" : null;
      if (fault != null && faults++ < 3) System.out.println(name + " " + fault + " at " + Double.toHexString(x));
    }
    for (int call = 0; call < 20_000; call++) {
      if (Double.compare(function.applyAsDouble(arguments[call % arguments.length]), first[call % arguments.length]) != 0) faults++;
    }
    System.out.println(name + ": " + faults + " faults");
  }

  public static void main(String[] arguments) {
    double[] angles = all(IntStream.rangeClosed(-52, 971).mapToDouble(Accuracy::hardestAngle),
        between(Double.MIN_VALUE, 1e-9), between(1e-9, 1), between(1, 1e9), between(1e9, Double.MAX_VALUE),
        around(Math.PI / 4, Math.PI / 2, Math.PI, 1e8, 1e22, 1.7765241907548024E269, 0x1.6ac5b262ca1ffp849));
    for (int index = 0; index < angles.length; index++) angles[index] *= RANDOM.nextBoolean() ? 1 : -1;
    test("sin", x -> Math.sin(x), x -> Exact.sin(x, 0), angles);
    test("cos", x -> Math.cos(x), x -> Exact.sin(x, 1), angles);
    test("tan", x -> Math.tan(x), x -> Exact.sin(x, 0).divide(Exact.sin(x, 1), Exact.DIGITS), angles);

    test("exp", x -> Math.exp(x), x -> Exact.exp(Exact.of(x)), all(between(1e-20, 710), between(1e-20, 746).map(x -> -x),
        between(708, 746).map(x -> -x), around(709.782712893384, -745.1332191019411)));
    double[] positive = all(between(Double.MIN_VALUE, Double.MAX_VALUE), between(Double.MIN_VALUE, Double.MIN_NORMAL),
        between(0.5, 2), between(1 - 1e-9, 1 + 1e-9), around(1, 10, Math.E, 1e22));
    test("log", x -> Math.log(x), Exact::log, positive);
    test("log10", x -> Math.log10(x), x -> Exact.log(x).divide(Exact.LOG_10, Exact.DIGITS), positive);
    for (double y : new double[] {0.001, -1.04, 0.5, 2}) {
      test("x^" + y, x -> Math.pow(x, y), x -> Exact.exp(Exact.log(x).multiply(Exact.of(y))), all(between(Double.MIN_VALUE, 1e308)));
    }
    for (double base : new double[] {Math.nextUp(1.0), Math.nextDown(1.0), 0.3, 10}) {
      BigDecimal log = Exact.log(base);
      test(base + "^x", y -> Math.pow(base, y), y -> Exact.exp(log.multiply(Exact.of(y))),
          all(RANDOM.doubles(SAMPLES, -750, 715).map(power -> power / log.doubleValue())));
    }

    // The specification wants these exact.
    int inexact = 0;
    for (int power = 0; power <= 22; power++) inexact += Math.log10(Double.parseDouble("1e" + power)) == power ? 0 : 1;
    for (long base = -300; base <= 300; base++) {
      long product = base;
      for (int power = 1; power < 64 && Math.abs(product) < 1L << SIGNIFICAND_BITS; power++, product *= base) {
        inexact += Math.pow(base, power) == product ? 0 : 1;
      }
    }
    System.out.println("powers of integers: " + inexact + " faults");
  }
}

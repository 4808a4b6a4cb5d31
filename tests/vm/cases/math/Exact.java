// Elementary functions to 60 digits, from their series alone.
import static java.math.BigDecimal.ONE;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;

final class Exact {
  static final MathContext DIGITS = new MathContext(60);
  // Enough for the 308 digits that reducing the largest angle cancels.
  static final MathContext MANY_DIGITS = new MathContext(420);
  static final BigDecimal TWO = BigDecimal.valueOf(2);
  // Machin's formula.
  static final BigDecimal HALF_PI = arctangentOfInverse(5).multiply(of(8)).subtract(arctangentOfInverse(239).multiply(TWO));
  static final BigDecimal LOG_2 = logNearOne(TWO), LOG_10 = log(10);

  static BigDecimal of(double value) { return new BigDecimal(value); }

  static BigDecimal powerOfTwo(int exponent) { return TWO.pow(exponent, DIGITS); }

  private static boolean isNegligible(BigDecimal term, BigDecimal sum, MathContext digits) {
    return term.signum() == 0 || (sum.precision() - sum.scale()) - (term.precision() - term.scale()) > digits.getPrecision();
  }

  // x + x * ratio / 3 + x * ratio^2 / 5 + ...
  private static BigDecimal oddSeries(BigDecimal x, BigDecimal ratio, MathContext digits) {
    BigDecimal sum = x, power = x;
    for (int divisor = 3; !isNegligible(power, sum, digits); divisor += 2) {
      power = power.multiply(ratio, digits);
      sum = sum.add(power.divide(BigDecimal.valueOf(divisor), digits), digits);
    }
    return sum;
  }

  private static BigDecimal arctangentOfInverse(int number) {
    BigDecimal x = ONE.divide(of(number), MANY_DIGITS);
    return oddSeries(x, x.multiply(x, MANY_DIGITS).negate(), MANY_DIGITS);
  }

  private static BigDecimal logNearOne(BigDecimal value) {
    BigDecimal x = value.subtract(ONE).divide(value.add(ONE), DIGITS);
    return oddSeries(x, x.multiply(x, DIGITS), DIGITS).multiply(TWO);
  }

  static BigDecimal log(double value) {
    if (value < Double.MIN_NORMAL) return log(value * 0x1p60).subtract(LOG_2.multiply(of(60)));
    int exponent = Math.getExponent(value);
    if (Math.scalb(value, -exponent) > 1.5) exponent++;
    return logNearOne(of(Math.scalb(value, -exponent))).add(LOG_2.multiply(of(exponent)), DIGITS);
  }

  static BigDecimal exp(BigDecimal value) {
    BigDecimal exponent = value.divide(LOG_2, 0, RoundingMode.HALF_EVEN);
    BigDecimal x = value.subtract(exponent.multiply(LOG_2), DIGITS), sum = ONE, term = ONE;
    for (int index = 1; !isNegligible(term, sum, DIGITS); index++) {
      term = term.multiply(x).divide(BigDecimal.valueOf(index), DIGITS);
      sum = sum.add(term, DIGITS);
    }
    return sum.multiply(powerOfTwo(exponent.intValue()), DIGITS);
  }

  // Of the angle plus so many right angles.
  static BigDecimal sin(double angle, int rightAngles) {
    BigDecimal turns = of(angle).divide(HALF_PI, 0, RoundingMode.HALF_EVEN);
    BigDecimal x = of(angle).subtract(turns.multiply(HALF_PI)).round(DIGITS), ratio = x.multiply(x, DIGITS).negate();
    int quadrant = (turns.toBigInteger().intValue() + rightAngles) & 3;
    BigDecimal term = quadrant % 2 == 0 ? x : ONE, sum = term;
    for (int index = 2 - quadrant % 2; !isNegligible(term, sum, DIGITS); index += 2) {
      term = term.multiply(ratio).divide(BigDecimal.valueOf(index * (index + 1)), DIGITS);
      sum = sum.add(term, DIGITS);
    }
    return quadrant < 2 ? sum : sum.negate();
  }
}

// Java's results do not depend on the floating-point mode that C code has set, and a caller gets its own back.
// HotSpot lets a native method's mode stay, so it cannot be the judge.
// fermata: -Xint
// fermata: -Xcomp -XX:CompileCommand=compileonly,FloatModes*::*
import java.util.Arrays;

public class FloatModes {
  static { System.loadLibrary("FloatModes"); }

  /** In the order of FloatModes.c. */
  enum Mode { FLUSH_TO_ZERO, DENORMALS_ARE_ZERO, UP, DOWN, TOWARD_ZERO, TRAPS, SSE_TRAPS, UNDERFLOW_TRAPS, X87_SINGLE }

  static native void leaveSet(int mode);

  /** Each sets the mode and calls `compare`. False if the mode is another afterwards. */
  static native boolean callBack(int mode);
  static native boolean callFromNewThread(int mode);

  static volatile double tiny = Double.MIN_NORMAL, least = Double.MIN_VALUE, one = 1, zero = 0;
  static final double[] expected = compute();
  static int wrong;

  static double[] compute() {
    double foldable = Double.MIN_NORMAL;
    return new double[] {tiny / 2, least * 0x1p100, one / 3, one / 10, (float) (one / 3), one / zero, zero / zero,
        one % zero, foldable / 3, Math.log10(one * 7), Math.pow(one * 3, 0.3), StrictMath.sin(one), Math.rint(one / 2)};
  }

  static void compareHere() {
    if (!Arrays.equals(compute(), expected)) wrong++;
  }

  static void compare() throws InterruptedException {
    compareHere();
    Thread child = new Thread(FloatModes::compareHere);
    child.start();
    child.join();
    System.gc();
  }

  public static void main(String[] args) throws InterruptedException {
    System.out.println(Arrays.toString(Arrays.copyOf(expected, 9)));
    for (Mode mode : Mode.values()) {
      wrong = 0;
      boolean isKept = callFromNewThread(mode.ordinal()) & callBack(mode.ordinal());
      leaveSet(mode.ordinal());
      compare();
      System.out.println(mode + ": " + wrong + " wrong, kept: " + isKept);
    }
  }
}

/** Has the native agent print each step and breakpoint, in methods that have been compiled by then. */
public class Stepping {
  static native void step(boolean isOn);

  /** At the first instruction of the method's second line. */
  static native void setBreakpoint(Class<?> holder, String name, boolean isOn);

  int total;
  long[] values = {3, 1, 4};

  static int twice(int value) {
    int result = value + value;
    return result;
  }

  synchronized byte work(int count) {
    int sum = 0;
    for (int i = 0; i < count; i++) {
      sum += twice(i) * 3 + (int) values[i];
      switch (i) {
        case 0 -> total++;
        case 1 -> total += 1000;
        default -> sum ^= total & 1;
      }
    }
    do {
      sum--;
    } while (sum > 22);
    try {
      sum += new Stepping().values[sum];
    } catch (ArrayIndexOutOfBoundsException expected) {
      sum = -sum;
    }
    return (byte) sum;
  }

  /** Stepping begins in the middle of a compiled frame. */
  static int run(Stepping subject, int round) {
    subject.total = 0;
    maybeStep(round == 0);
    return subject.work(3);
  }

  static void maybeStep(boolean isDue) {
    step(isDue);
  }

  public static void main(String[] arguments) {
    Checks.checkVm();
    Stepping subject = new Stepping();
    for (int round = 12_000; round >= 0; round--) run(subject, round);
    step(false);
    for (int round = 1; round < 3000; round++) run(subject, round);
    setBreakpoint(Stepping.class, "twice", true);
    run(subject, 1);
    setBreakpoint(Stepping.class, "twice", false);
    System.out.println(run(subject, 1));
  }
}

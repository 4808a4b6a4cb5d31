// Each way of leaving compiled code, from inlined frames that hold monitors.
// fermata: -Xbatch
// fermata: -Xbatch -XX:SafepointPoll=global-page
// fermata: -Xbatch -XX:+DeoptimizeALot -XX:+SafepointALot -Xmn1m
import java.lang.invoke.*;
import java.util.Arrays;

public class Deoptimization {
  static final Object FIRST = new Object(), SECOND = new Object();

  static class Base { int value() { return 1; } }
  static class Derived extends Base {
    @Override int value() { return 100; }
    static Base make() { return new Derived(); }
  }

  static Base base = new Base();
  static Runnable[] actions = {() -> {}, () -> {}, () -> {}};

  static String locks() { return Thread.holdsLock(FIRST) + " " + Thread.holdsLock(SECOND); }

  static String trace() {
    return Arrays.stream(new Throwable().getStackTrace()).map(f -> f.getMethodName() + ":" + f.getLineNumber()).toList().toString();
  }

  static int inner(int i) {
    synchronized (SECOND) {
      if (i == -1) System.out.println("never run before: " + locks() + " " + trace());
      actions[(i & 255) % 3].run();
      return base.value() + 1000 / (i + 2);
    }
  }

  static double outer(int i, long wide, double real, float single) {
    synchronized (FIRST) {
      return wide * 3 + (real + (single + inner(i)));
    }
  }

  static void leaveInlinedFrames() {
    for (int step = 0; step < 3; step++) {
      double sum = 0;
      for (int i = 0; i < 20_000; i++) sum += outer(i, 1L << 40, 0.5, 0.25f);
      if (step == 1) actions[0] = () -> base = Derived.make();
      try {
        System.out.println(sum + " " + outer(step == 0 ? -1 : step == 1 ? 0 : -2, 7, 0.5, 0.25f) + " " + locks());
      } catch (ArithmeticException e) {
        System.out.println(e.getMessage() + " at " + e.getStackTrace()[0] + " " + locks());
      }
    }
  }

  static class Gate { boolean isOpen() { return false; } }
  static class OpenGate extends Gate {
    @Override boolean isOpen() { return true; }
    static Gate make() { return new OpenGate(); }
  }

  static volatile Gate gate = new Gate();
  static volatile int rounds;
  static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(boolean.class, false));
  static final MethodHandle IS_DONE = SITE.dynamicInvoker();

  // Compiled, these loops have no exit: only deoptimization ends them.
  static void spinUntilOverridden() {
    while (!gate.isOpen()) rounds++;
  }

  static void spinUntilRetargeted() {
    try {
      while (!(boolean) IS_DONE.invokeExact()) rounds++;
    } catch (Throwable e) {
      throw new AssertionError(e);
    }
  }

  static void changeUnder(Runnable loop, Runnable change) throws InterruptedException {
    rounds = 0;
    Thread thread = new Thread(loop);
    thread.start();
    while (rounds < 200_000) Thread.yield();
    change.run();
    thread.join();
    System.out.println("the loop has seen the change");
  }

  static synchronized long loopWithLocks(int[] values) {
    long sum = 0;
    synchronized (FIRST) {
      for (int i = 0; i < 40_000; i++) {
        try {
          sum += values[i % 10_001];
        } catch (ArrayIndexOutOfBoundsException e) {
          System.out.println(e.getMessage() + " " + sum + " " + locks());
        }
        sum += i;
      }
    }
    return sum;
  }

  public static void main(String[] args) throws InterruptedException {
    leaveInlinedFrames();
    changeUnder(Deoptimization::spinUntilOverridden, () -> gate = OpenGate.make());
    changeUnder(Deoptimization::spinUntilRetargeted, () -> {
      SITE.setTarget(MethodHandles.constant(boolean.class, true));
      MutableCallSite.syncAll(new MutableCallSite[] {SITE});
    });
    System.out.println(loopWithLocks(new int[10_000]) + " " + locks() + " " + Thread.holdsLock(Deoptimization.class));
  }
}

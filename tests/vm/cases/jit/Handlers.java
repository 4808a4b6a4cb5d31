// Exceptions reach the right handler with the right locals and locks, whether or not the profile has seen them.
// arguments: rare frequent
// fermata: -Xbatch
// fermata: -Xbatch -XX:-Inline -Xmn1m
// fermata: -Xbatch -XX:+DeoptimizeALot -XX:+SafepointALot -Xmn1m
import java.util.Arrays;
import java.util.function.IntToLongFunction;

public class Handlers {
  static class Oops extends RuntimeException {
    final int code;
    Oops(int code) {
      super("code " + code, null, true, false);
      this.code = code;
    }
  }
  static final class Worse extends Oops { Worse(int code) { super(code); } }
  static final class Checked extends Exception { Checked() { super("checked", null, false, false); } }
  static final class Fatal extends Error { Fatal() { super("fatal", null, false, false); } }

  static final Object FIRST = new Object(), SECOND = new Object();
  /** Records the order in which handlers and finally blocks have run. */
  static long trail;

  static void pass(int mark) { trail = trail * 31 + mark; }

  static int locks() {
    return (Thread.holdsLock(FIRST) ? 1 : 0) + (Thread.holdsLock(SECOND) ? 2 : 0) + (Thread.holdsLock(Handlers.class) ? 4 : 0);
  }

  // Throughout, a negative key asks for an exception.
  static int fail(int key) {
    if (key < 0) throw (key & 1) == 0 ? new Oops(key) : new Worse(key);
    return key;
  }

  static int failInAnyWay(int key) throws Checked {
    if (key == -1) throw new Checked();
    if (key == -2) throw new Fatal();
    return fail(key);
  }

  // Too deep to inline.
  static int failBelow(int depth, int key) { return depth == 0 ? fail(key) : failBelow(depth - 1, key) + 1; }

  static long throwInSameMethod(int key) {
    try {
      if (key < 0) throw new Oops(key);
      return key;
    } catch (Oops e) {
      return e.code * 3L;
    }
  }

  // More values than registers, and each of the three calls leaves them different.
  static long keepLocals(int key) {
    int a = key, b = key * 3, c = key ^ 5, d = key + 7, e = key << 2, f = ~key, g = key * key;
    long wide = (long) key << 33, other = wide - 1;
    double real = key * 0.5;
    float single = key * 0.25f;
    Object lock = FIRST;
    try {
      a += fail(key == -1 ? key : 1);
      b++; wide++; real *= 3; lock = SECOND;
      c += failBelow(6, key == -2 ? key : 2);
      d--; other *= 5; single++; lock = null;
      e += fail(key);
      f = g = 0;
    } catch (Oops caught) {
      g += caught.code;
    }
    return a + 3 * b + 5 * c + 7 * d + 11 * e + 13 * f + 17 * g + wide + other + (long) (real * 8 + single * 64)
        + (lock == FIRST ? 1000 : lock == SECOND ? 2000 : 0);
  }

  static long chooseHandler(int key) {
    try {
      try {
        return failInAnyWay(key);
      } catch (Worse | Checked e) {
        return e instanceof Worse ? -100 : -200;
      } catch (IllegalStateException e) {
        return -300;
      }
    } catch (Oops e) {
      return -400;
    } catch (Throwable e) {
      return -500;
    }
  }

  static long implicitExceptions(int key) {
    int[] numbers = key == -1 ? null : new int[key == -2 ? -1 : 2];
    Object[] texts = new String[1];
    int step = 0;
    try {
      numbers[key == -3 ? 2 : 1] = ++step;
      step += 10 / (key + 4);
      texts[0] = key == -5 ? FIRST : "text";
      step += ((String) (key == -6 ? FIRST : texts[0])).length();
      return Math.addExact(Integer.MIN_VALUE + 6, key) + step;
    } catch (NullPointerException | IndexOutOfBoundsException | ArithmeticException | ArrayStoreException | ClassCastException e) {
      return e.getClass().getName().length() * 100 + step;
    }
  }

  static int withFinally(int key) {
    try {
      return failBelow(key & 4, key);
    } finally {
      pass(1);
    }
  }

  static long rethrow(int key) {
    try {
      try {
        return withFinally(key);
      } catch (Worse e) {
        pass(2);
        if (key == -3) throw new Oops(33);
        throw e;
      } catch (Oops e) {
        // It would be wrong for this handler to catch what its sibling throws.
        return -1;
      } finally {
        pass(3);
      }
    } catch (Worse e) {
      return e.code;
    }
  }

  static long overrideInFinally(int key) {
    try {
      return fail(key);
    } finally {
      if (key == -1) return 77;
      if (key == -2) throw new Worse(88);
    }
  }

  static synchronized int lockedMethod(int key) {
    synchronized (SECOND) {
      return failBelow(key & 4, key);
    }
  }

  static long unlock(int key) {
    synchronized (FIRST) {
      try {
        synchronized (FIRST) {
          return lockedMethod(key);
        }
      } catch (Worse e) {
        return locks();
      }
    }
  }

  record Resource(int mark, int key) implements AutoCloseable {
    @Override public void close() {
      pass(mark);
      fail(key);
    }
  }

  static long suppress(int key) {
    try (Resource outer = new Resource(4, key + 4); Resource inner = new Resource(5, key + 2)) {
      return fail(key == -4 ? 0 : key);
    } catch (Oops e) {
      return e.code * 10 + e.getSuppressed().length;
    }
  }

  // The handler is the only way round this loop.
  static long retry(int key) {
    for (long waited = 0; ; key += 3) {
      try {
        return fail(key) + waited;
      } catch (Oops e) {
        waited = waited * 10 - e.code * 100;
      }
    }
  }

  static int catchAtOddDepths(int depth, int key) {
    try {
      return depth == 0 ? fail(key) : catchAtOddDepths(depth - 1, key) + 1;
    } catch (Worse e) {
      if (depth % 2 == 0 || depth < -key - 2) throw e;
      return depth * 1000;
    }
  }

  static long throwNull(int key) {
    try {
      if (key < 0) throw key == -8 ? null : new Oops(key);
      return 0;
    } catch (NullPointerException e) {
      return 1;
    }
  }

  static int divide(int key) {
    return 100 / (key + 8);
  }

  static long traceInlinedFrames(int key) {
    try {
      return divide(key);
    } catch (ArithmeticException e) {
      return Arrays.stream(e.getStackTrace(), 0, 2).mapToInt(StackTraceElement::getLineNumber).reduce(0, (a, b) -> a * 1000 + b);
    }
  }

  static long outcome(IntToLongFunction method, int key) {
    try {
      return method.applyAsLong(key);
    } catch (RuntimeException e) {
      return e instanceof Oops oops ? 1_000_000 + oops.code : e.getClass().getName().hashCode();
    }
  }

  static int period;

  static void exercise(String name, IntToLongFunction method) {
    long digest = trail = 0;
    for (int i = 1; i < 25_000; i++) digest = digest * 31 + outcome(method, i % period == 0 ? ~(i / period % 8) : i);
    long[] outcomes = new long[8];
    Arrays.setAll(outcomes, index -> outcome(method, ~index));
    System.out.println(name + " " + digest + " " + Arrays.toString(outcomes) + " " + trail + " " + locks());
  }

  // Called once, so both tiers enter it through the inner loop, within a handler's range and holding a lock.
  static long loop(int period) {
    long sum = 0;
    int i = 1;
    synchronized (FIRST) {
      for (int lap = 1; lap <= 3; lap++) {
        try {
          for (; ; i++) {
            try {
              sum += withFinally(i % period == 0 ? -1 : i == lap * 170_001 ? -2 : i & 3);
            } catch (Worse e) {
              sum = sum * 3 + i + locks();
            }
          }
        } catch (Oops e) {
          sum ^= i;
        }
      }
    }
    return sum;
  }

  public static void main(String[] args) {
    boolean isRare = args[0].equals("rare");
    period = isRare ? Integer.MAX_VALUE : 7;
    exercise("same method", Handlers::throwInSameMethod);
    exercise("locals", Handlers::keepLocals);
    exercise("choice", Handlers::chooseHandler);
    exercise("implicit", Handlers::implicitExceptions);
    exercise("rethrow", Handlers::rethrow);
    exercise("override", Handlers::overrideInFinally);
    exercise("unlock", Handlers::unlock);
    exercise("suppress", Handlers::suppress);
    exercise("retry", Handlers::retry);
    exercise("recursion", key -> catchAtOddDepths(6, key));
    exercise("null", Handlers::throwNull);
    exercise("trace", Handlers::traceInlinedFrames);
    System.out.println("loop " + loop(isRare ? 200_003 : 101) + " " + trail + " " + locks());
  }
}

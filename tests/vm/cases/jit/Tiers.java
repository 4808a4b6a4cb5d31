// Code that was built on a profile stays right when the program changes its ways, and inlining hides no caller.
// fermata: -Xbatch
// fermata: -Xbatch -XX:+DeoptimizeALot -XX:+SafepointALot -Xmn1m
// fermata: -Xmixed
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.security.*;
import java.util.*;
import java.util.function.*;

@SuppressWarnings("removal")
public class Tiers {
  /** Calls in each phase: enough for the second tier. */
  static final int CALLS = 25_000;

  interface Phased { long run(int phase, int i) throws Exception; }

  static void exercise(String name, int phases, Phased method) throws Exception {
    long[] digests = new long[phases];
    for (int phase = 0; phase < phases; phase++) {
      for (int i = 0; i < CALLS; i++) digests[phase] = digests[phase] * 31 + method.run(phase, i);
    }
    System.out.println(name + " " + Arrays.toString(digests));
  }

  static long branches(int phase, int i) {
    long wide = (long) i << 32;
    double real = phase == 2 ? Double.NaN : i;
    if (phase == 1 && i % 3 == 0) wide = -wide;
    if (!(real >= 0)) wide += 5;
    return phase < 3 ? wide + i : wide - i;
  }

  static long switches(int phase, int i) {
    int key = i % (2 + 2 * phase), sum = 0;
    switch (key) {
      case 0: sum += 1;
      case 1: sum += 20; break;
      case 2: sum += 300;
      case 3: sum += 4000; break;
      case 5: return -1;
      default: sum = key;
    }
    return sum + switch (key * 1000 - 3000) {
      case -3000 -> 7;
      case -2000, 2000 -> 11;
      case 0 -> 13;
      default -> 17;
    };
  }

  interface Shape { default int area(int x) { return -x; } }
  abstract static class Solid implements Shape { int weight() { return 1; } }
  static class Cube extends Solid { @Override public int area(int x) { return 6 * x; } }
  static class Die extends Cube { @Override int weight() { return 2; } }
  static class Ball extends Solid { @Override public int area(int x) { return x * x; } }
  static class Cone extends Solid { @Override int weight() { return 3; } }
  static class Ring extends Solid { @Override public int area(int x) { return x + 9; } }

  // A row for each phase. The commonest receiver of the first later becomes rare.
  static final Solid[][] RECEIVERS = {
    {new Cube(), new Cube(), new Cube(), new Cube(), new Ball(), new Ball(), new Cone()},
    {new Cube(), new Die(), new Ring()},
    {new Ring(), new Ring(), new Die(), new Cone()},
  };

  static long receivers(int phase, int i) {
    Solid solid = RECEIVERS[phase][i % RECEIVERS[phase].length];
    return ((Shape) solid).area(i) + solid.area(3) * solid.weight();
  }

  static final Object[] THINGS = {new Cube(), new Die(), null, new Ball(), "text", new Cube[0]};

  static long casts(int phase, int i) {
    Object thing = THINGS[phase < 3 ? i % (phase + 1) : i % 100 < THINGS.length ? i % 100 : 0];
    int kinds = (thing instanceof Die ? 1 : 0) + (thing instanceof Shape ? 2 : 0) + (thing instanceof Shape[] ? 4 : 0);
    try {
      Object[] solids = new Solid[1];
      solids[0] = thing;
      Cube cube = (Cube) thing;
      return cube == null ? -1 : kinds + 8 * cube.weight();
    } catch (ClassCastException | ArrayStoreException e) {
      return kinds + e.getClass().getName().hashCode();
    }
  }

  // Both callers are in the profile of `scale`, but each takes only one of its ways.
  static int scale(int x, boolean isUp) { return isUp ? x * 3 : x / 3; }
  static int third(int phase, int x) { return phase == 1 && x % 5 == 0 ? ~x : scale(x, false); }
  static int second(int phase, int x) { return scale(x, true) + third(phase, x + 1); }
  static int first(int phase, int x, int depth) { return depth == 0 ? second(phase, x) : x + first(phase, x ^ depth, depth - 1); }

  // Called once, so its frame passes from tier to tier with all these values, and then meets new ways.
  static synchronized String longLoops(Solid[] solids) {
    long wide = 1;
    double real = 0;
    float single = 0;
    int[] counts = new int[4];
    for (int outer = 0; outer < 4; outer++) {
      synchronized (counts) {
        for (int i = 0; i < 200_000; i++) {
          wide = wide * 3 + solids[outer].area(i);
          real += i * 0.1;
          single += 0.3f;
          if (i == 190_000 + outer) counts[outer] += Thread.holdsLock(counts) ? i : -1;
        }
      }
    }
    return wide + " " + real + " " + single + " " + Arrays.toString(counts) + " " + Thread.holdsLock(counts);
  }

  static long conditionalMoves(int phase, int i) {
    double x = phase == 1 && i % 5 == 0 ? Double.NaN : i * 7 % 11 - 5, y = i % 3 == 0 ? -0d : 0d;
    Object chosen = x < y ? THINGS[0] : null;
    long wide = x >= y ? 1L << 40 : i;
    return wide + (chosen == null ? 1 : 0) + (x != y ? 2 : 0) + (!(x > y) ? 4 : 0) + Double.doubleToLongBits(x <= y ? x : y);
  }

  // The last phase has both the failures, and the largest operands that do not fail.
  static long exactArithmetic(int phase, int i) {
    int x = phase == 0 ? i : i % 2 == 0 ? Integer.MAX_VALUE - i % 500 : Integer.MIN_VALUE + i % 500;
    long wide = (long) x << 32 | x & 0xffffffffL;
    try {
      return switch (i % 7) {
        case 0 -> Math.addExact(x, 4);
        case 1 -> Math.subtractExact(x, 5);
        case 2 -> Math.multiplyExact(x | 1, -1);
        case 3 -> Math.addExact(wide, 4L << 32);
        case 4 -> Math.subtractExact(wide, 5L << 32);
        case 5 -> Math.multiplyExact(wide, i % 100 == 0 ? 2L : 1L);
        default -> Math.multiplyExact(x, i % 100 == 0 ? 2 : 1);
      };
    } catch (ArithmeticException e) {
      return e.getMessage().hashCode() + x;
    }
  }

  static long copies(int phase, int i) {
    short[] array = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24};
    int oddity = phase == 0 ? -1 : i % 200;
    Object source = oddity == 0 ? new char[24] : oddity == 1 ? THINGS : oddity == 2 ? "text" : oddity == 3 ? null : array;
    try {
      System.arraycopy(source, oddity == 4 ? -1 : i % 5, array, oddity == 5 ? 24 : i % 7, oddity == 6 ? Integer.MAX_VALUE : oddity == 7 ? -1 : i % 19);
      return Arrays.hashCode(array);
    } catch (RuntimeException e) {
      return e.getClass().getName().hashCode() + Arrays.hashCode(array);
    }
  }

  // The two alphabets take turns, and a word in one may have the bytes of a word in the other.
  static long comparisons(int phase, int i) {
    char[] letters = new char[i % 41];
    Arrays.fill(letters, phase == 1 && i % 2 == 0 ? '\u6161' : 'a');
    String word = new String(letters);
    if (letters.length > 0) letters[i / 41 % letters.length] += i % 3 / 2;
    Object other = phase == 0 || i % 5 > 1 ? new String(letters) : i % 5 == 0 ? "aa".repeat(letters.length) : THINGS[i % THINGS.length];
    return (word.equals(other) ? 1 : 0) + ("aaaaaaaaa".equals(word) ? 2 : 0);
  }

  static class Asker {
    static Class<?> own() { return MethodHandles.lookup().lookupClass(); }
    static Class<?> throughSupplier(Supplier<Class<?>> supplier) { return supplier.get(); }
  }

  static long callers(int phase, int i) throws ReflectiveOperationException {
    Class<?> caller = switch (i % 4) {
      case 0 -> Asker.own();
      case 1 -> MethodHandles.lookup().lookupClass();
      case 2 -> Asker.throughSupplier(() -> MethodHandles.lookup().lookupClass());
      default -> phase == 0 ? Asker.throughSupplier(Asker::own) : (Class<?>) Asker.class.getDeclaredMethod("own").invoke(null);
    };
    return caller.getName().hashCode();
  }

  static long reflectiveAccess(Field field, int phase, int i) {
    try {
      return phase == 1 && i % 100 == 0 ? field.getInt(null) : TiersStranger.read(field);
    } catch (IllegalAccessException e) {
      return e.getMessage().hashCode();
    }
  }

  /** A context that can be recognized by its combiner, which notes the domains that the VM has found on the stack. */
  static final class Witness implements DomainCombiner {
    final AccessControlContext context = new AccessControlContext(new AccessControlContext(new ProtectionDomain[0]), this);
    int sightings;

    @Override public ProtectionDomain[] combine(ProtectionDomain[] onStack, ProtectionDomain[] assigned) {
      if (onStack != null && Arrays.asList(onStack).contains(Tiers.class.getProtectionDomain())) sightings++;
      return onStack;
    }
  }

  static final Witness OUTER = new Witness(), INNER = new Witness();

  static int context() {
    DomainCombiner combiner = AccessController.getContext().getDomainCombiner();
    return combiner == OUTER ? 1 : combiner == INNER ? 2 : 3;
  }

  // Each digit says which call of doPrivileged was the innermost. A guard fails within one in the second phase.
  static long privileges(int phase, int i) {
    PrivilegedAction<Integer> ask = () -> phase == 1 && i % 2 == 0 ? context() + 4 : context();
    PrivilegedAction<Integer> nest = () ->
        context() * 1000 + AccessController.doPrivileged(ask, INNER.context) * 100 + AccessController.doPrivileged(ask) * 10 + context();
    return AccessController.doPrivileged(nest, OUTER.context) * 10 + context();
  }

  static long privilegedFailures(int phase, int i) {
    PrivilegedExceptionAction<Integer> action = () -> {
      if (phase == 1 && i % 100 == 0) throw new Exception("in context " + context());
      return i;
    };
    try {
      return AccessController.doPrivileged(action, INNER.context);
    } catch (PrivilegedActionException e) {
      return e.getCause().getMessage().hashCode() + context();
    }
  }

  public static void main(String[] args) throws Exception {
    exercise("branches", 4, Tiers::branches);
    exercise("switches", 4, Tiers::switches);
    exercise("receivers", 3, Tiers::receivers);
    exercise("casts", 4, Tiers::casts);
    exercise("deep inlining", 2, (phase, i) -> first(phase, i, 3));
    System.out.println(longLoops(new Solid[] {new Cube(), new Die(), new Ball(), new Cone()}));
    exercise("conditional moves", 2, Tiers::conditionalMoves);
    exercise("exact arithmetic", 2, Tiers::exactArithmetic);
    exercise("copies", 2, Tiers::copies);
    exercise("comparisons", 2, Tiers::comparisons);
    exercise("callers", 2, Tiers::callers);
    Field secret = TiersStranger.class.getDeclaredField("secret");
    exercise("reflective access", 2, (phase, i) -> reflectiveAccess(secret, phase, i));
    exercise("privileges", 2, Tiers::privileges);
    exercise("privileged failures", 2, Tiers::privilegedFailures);
    System.out.println(privileges(0, 0) + " " + OUTER.sightings + " " + INNER.sightings);
  }
}

/** No nestmate of Tiers, so only this class may read its field, even when `read` is inlined there. */
class TiersStranger {
  private static int secret = 42;

  static int read(Field field) throws IllegalAccessException { return field.getInt(null); }
}

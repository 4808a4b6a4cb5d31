import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.security.AccessController;
import java.security.PrivilegedAction;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.IntUnaryOperator;
import java.util.regex.Pattern;

/**
 * Everyday operations on which a JVM may fall off a cliff. Prints the best nanoseconds of each, after warming up.
 * Usage: Operations [REGEX_FOR_NAMES]
 */
public class Operations {
  interface Loop {
    long run(int rounds) throws Throwable;
  }

  record Point(long x, long y) {
    Point plus(Point other) { return new Point(x + other.x, y + other.y); }
  }

  static final RuntimeException BACKTRACK = new RuntimeException();
  static final ThreadLocal<int[]> LOCAL = ThreadLocal.withInitial(() -> new int[1]);
  static final MethodHandle METHOD;
  static final VarHandle FIELD;
  static volatile long sink;
  static Object escaped;
  static String wanted;
  public int field = 1;

  static {
    try {
      METHOD = MethodHandles.lookup().findVirtual(Operations.class, "method", MethodType.methodType(int.class, int.class));
      FIELD = MethodHandles.lookup().findVarHandle(Operations.class, "field", int.class);
    } catch (ReflectiveOperationException e) {
      throw new AssertionError(e);
    }
  }

  public int method(int x) { return x + field; }

  synchronized int lockAgain(int depth) { return depth == 0 ? 0 : lockAgain(depth - 1) + 1; }

  static int failAt(int depth, boolean isNew) {
    if (depth == 0) throw isNew ? new IllegalStateException() : BACKTRACK;
    return failAt(depth - 1, isNew) + 1;
  }

  static void measure(String name, Loop loop) throws Throwable {
    if (!Pattern.compile(wanted).matcher(name).find()) return;
    double best = Double.MAX_VALUE;
    int rounds = 1;
    for (long end = System.nanoTime() + 700_000_000; System.nanoTime() < end;) {
      long start = System.nanoTime();
      sink += loop.run(rounds);
      long time = System.nanoTime() - start;
      if (time < 1_000_000 && rounds < 1 << 30) rounds *= 2;
      else best = Math.min(best, (double) time / rounds);
    }
    System.out.printf(Locale.ROOT, "%s %.2f%n", name, best);
  }

  @SuppressWarnings("removal")
  public static void main(String[] arguments) throws Throwable {
    wanted = arguments.length > 0 ? arguments[0] : "";
    Operations target = new Operations();
    Method method = Operations.class.getMethod("method", int.class);
    Field field = Operations.class.getField("field");
    Constructor<Operations> constructor = Operations.class.getConstructor();
    MethodHandle[] handles = {METHOD.bindTo(target), MethodHandles.identity(int.class)};
    IntUnaryOperator proxy = (IntUnaryOperator) Proxy.newProxyInstance(Operations.class.getClassLoader(),
        new Class<?>[] {IntUnaryOperator.class}, (self, called, values) -> values[0]);
    Object[] objects = {"text", null, 3, target}, strings = new String[1];
    Class<?>[] types = {String.class, CharSequence.class, Number.class, Comparable.class};
    List<Integer> list = new ArrayList<>(List.of(1, 2, 3, 4, 5, 6, 7, 800));
    ByteBuffer heap = ByteBuffer.allocate(4096), direct = ByteBuffer.allocateDirect(4096);

    measure("throw-through-10-frames", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) {
        try {
          sum += failAt(10, false);
        } catch (RuntimeException e) {
          sum++;
        }
      }
      return sum;
    });
    measure("throw-new", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) {
        try {
          sum += failAt(3, true);
        } catch (RuntimeException e) {
          sum++;
        }
      }
      return sum;
    });
    measure("catch-null-pointer", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) {
        try {
          sum += objects[i & 1].hashCode();
        } catch (NullPointerException e) {
          sum++;
        }
      }
      return sum;
    });
    measure("catch-bad-index", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) {
        try {
          sum += objects[i & 7] == target ? 2 : 3;
        } catch (ArrayIndexOutOfBoundsException e) {
          sum++;
        }
      }
      return sum;
    });
    measure("catch-zero-divisor", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) {
        try {
          sum += i / (i & 3);
        } catch (ArithmeticException e) {
          sum++;
        }
      }
      return sum;
    });
    measure("catch-bad-cast", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) {
        try {
          sum += ((String) objects[i & 2]).length();
        } catch (ClassCastException e) {
          sum++;
        }
      }
      return sum;
    });
    measure("catch-bad-store", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) {
        try {
          strings[0] = objects[i & 3];
        } catch (ArrayStoreException e) {
          sum++;
        }
      }
      return sum;
    });
    measure("catch-negative-length", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) {
        try {
          sum += new int[(i & 1) - 1].length;
        } catch (NegativeArraySizeException e) {
          sum++;
        }
      }
      return sum;
    });
    measure("catch-bad-list-index", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) {
        try {
          sum += list.get(i & 15);
        } catch (IndexOutOfBoundsException e) {
          sum++;
        }
      }
      return sum;
    });
    measure("object-seldom-escapes", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) {
        Point point = new Point(i, sum);
        if (i % 64 == 0) sum += list.indexOf(escaped = point);
        sum += point.x ^ point.y;
      }
      return sum;
    });
    measure("objects-merge", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) {
        Point point = (i & 4) == 0 ? new Point(i, 1) : new Point(2, sum);
        sum += point.x ^ point.y;
      }
      return sum;
    });
    measure("object-round-loop", rounds -> {
      Point total = new Point(0, 0);
      for (int i = 0; i < rounds; i++) total = total.plus(new Point(i, total.x));
      escaped = total;
      return total.y;
    });
    measure("box-round-loop", rounds -> {
      Long sum = 0L;
      for (int i = 0; i < rounds; i++) sum += i ^ sum >> 3;
      return sum;
    });
    measure("lock-seldom-escapes", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) {
        Operations local = new Operations();
        synchronized (local) {
          sum += local.method(i);
          if (i % 64 == 0) escaped = local;
        }
      }
      return sum;
    });
    measure("Method.invoke", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += (Integer) method.invoke(target, i & 63);
      return sum;
    });
    measure("Field.getInt", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += field.getInt(target);
      return sum;
    });
    measure("Constructor.newInstance", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += constructor.newInstance().field;
      return sum;
    });
    measure("Class.isInstance", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += types[i & 3].isInstance(objects[i >> 2 & 3]) ? 1 : 0;
      return sum;
    });
    measure("proxy", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += proxy.applyAsInt(i);
      return sum;
    });
    measure("constant-MethodHandle", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += (int) METHOD.invokeExact(target, i) ^ sum;
      return sum;
    });
    measure("varying-MethodHandle", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += (int) handles[i & 1].invokeExact(i);
      return sum;
    });
    measure("VarHandle", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += (int) FIELD.getAcquire(target);
      return sum;
    });
    measure("doPrivileged", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += AccessController.doPrivileged((PrivilegedAction<Integer>) () -> target.field) ^ sum;
      return sum;
    });
    measure("lock-10-deep", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += target.lockAgain(10);
      return sum;
    });
    measure("lock-1000-deep", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += target.lockAgain(1000);
      return sum;
    });
    measure("getStackTrace", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += new Throwable().getStackTrace().length;
      return sum;
    });
    measure("StackWalker", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += StackWalker.getInstance().walk(frames -> frames.limit(3).count());
      return sum;
    });
    measure("JNI-call", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += (long) StrictMath.IEEEremainder(i, 7);
      return sum;
    });
    measure("ThreadLocal", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += LOCAL.get()[0]++;
      return sum;
    });
    measure("iterator", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) {
        for (int each : list) sum += each;
      }
      return sum;
    });
    measure("Optional", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += Optional.of(i).map(x -> x + 1).filter(x -> x > 0).orElse(0);
      return sum;
    });
    measure("stream", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += list.stream().filter(x -> x > 2).mapToInt(x -> x).sum();
      return sum;
    });
    measure("concatenation", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += ("key-" + i).length();
      return sum;
    });
    measure("heap-ByteBuffer", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) {
        for (heap.clear(); heap.hasRemaining();) heap.putInt(i);
        sum += heap.getInt(8);
      }
      return sum;
    });
    measure("direct-ByteBuffer", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) {
        for (direct.clear(); direct.hasRemaining();) direct.putInt(i);
        sum += direct.getInt(8);
      }
      return sum;
    });
  }
}

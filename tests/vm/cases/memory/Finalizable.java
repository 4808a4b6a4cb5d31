// An object is finalized once for each time that Object.<init> has returned on it, and a clone once.
// options: --add-opens=java.base/java.lang.ref=ALL-UNNAMED --add-exports=java.base/jdk.internal.misc=ALL-UNNAMED
// fermata: -Xint
// fermata: -Xbatch
// fermata: -Xcomp
import java.io.*;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.util.concurrent.Semaphore;
import jdk.internal.misc.Unsafe;

@SuppressWarnings("deprecation")
public class Finalizable {
  static final int ROUNDS = 12_000;
  static final Semaphore finalized = new Semaphore(0);

  static class Base implements Cloneable {
    Base() {}

    Base(int unused) {}

    // Too long to be inlined, so that its compiled code does not know the class of `this`.
    Base(long seed) {
      for (int round = 0; round < 2; round++) {
        seed = seed * 31 + (seed >> 3) + (seed << 5) + (seed >>> 7) + (seed ^ 11) + (seed | 13) + (seed & 17);
        seed = seed * 37 + (seed >> 5) + (seed << 7) + (seed >>> 9) + (seed ^ 19) + (seed | 23) + (seed & 29);
        seed = seed * 41 + (seed >> 7) + (seed << 9) + (seed >>> 3) + (seed ^ 31) + (seed | 37) + (seed & 41);
        seed = seed * 43 + (seed >> 9) + (seed << 3) + (seed >>> 5) + (seed ^ 43) + (seed | 47) + (seed & 53);
      }
    }

    Object copy() throws CloneNotSupportedException {
      return clone();
    }
  }

  static class Mortal extends Base implements Serializable {
    Mortal() {}

    Mortal(long seed) {
      super(seed);
    }

    Mortal(String refusedEarly) {
      super(refuse());
    }

    Mortal(boolean refusedLate) {
      refuse();
    }

    @Override
    protected void finalize() {
      finalized.release();
    }
  }

  static class Heir extends Mortal {}

  static class Released extends Mortal {
    @Override
    protected void finalize() {}
  }

  static int refuse() {
    throw new IllegalStateException();
  }

  static native Object allocate(Class<?> type);

  // Runs the constructor of `holder` on `object`, or on a new instance of `type` if that is null.
  static native Object construct(Class<?> type, Class<?> holder, Object object);

  // Finalizer.register puts each object at the head of one list.
  static Object newestRegistration() throws ReflectiveOperationException {
    return field("unfinalized").get(null);
  }

  static Field field(String name) throws ReflectiveOperationException {
    Field field = Class.forName("java.lang.ref.Finalizer").getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }

  // Kept reachable, so that the list only grows.
  static final java.util.List<Object> kept = new java.util.ArrayList<>();

  static void count(String label, int rounds, Report.Expression maker) throws Throwable {
    Object before = newestRegistration();
    for (int round = 0; round < rounds; round++) kept.add(maker.evaluate());
    int count = 0;
    Field next = field("next");
    for (Object each = newestRegistration(); each != before; each = next.get(each)) count++;
    System.out.println(label + ": " + (double) count / rounds);
  }

  static Object deserialized(byte[] bytes) throws Exception {
    return new ObjectInputStream(new ByteArrayInputStream(bytes)).readObject();
  }

  // In a class of its own, so that Mortal is loaded only after Base's constructors have been compiled.
  static class Paths {
    static final MethodHandle CONSTRUCTOR = constructor();

    static MethodHandle constructor() {
      try {
        return MethodHandles.lookup().findConstructor(Mortal.class, MethodType.methodType(void.class));
      } catch (ReflectiveOperationException failure) {
        throw new AssertionError(failure);
      }
    }

    static void run() throws Throwable {
      count("through a compiled constructor", ROUNDS, () -> new Mortal(1L));
      count("new", ROUNDS, () -> new Mortal());
      count("inherited", ROUNDS, () -> new Heir());
      count("overridden by an empty one", ROUNDS, () -> new Released());
      count("of a superclass", ROUNDS, () -> new Base(1L));
      count("refused before super()", ROUNDS, () -> {
        try {
          return new Mortal("");
        } catch (IllegalStateException expected) {
          return null;
        }
      });
      count("reflection", 100, () -> Mortal.class.getDeclaredConstructor().newInstance());
      count("method handle", ROUNDS, () -> (Mortal) CONSTRUCTOR.invokeExact());
      count("allocateInstance", ROUNDS, () -> Unsafe.getUnsafe().allocateInstance(Mortal.class));
      Mortal unconstructed = (Mortal) allocate(Mortal.class);
      count("clone", ROUNDS, unconstructed::copy);
      var bytes = new ByteArrayOutputStream();
      new ObjectOutputStream(bytes).writeObject(unconstructed);
      count("serialization", 100, () -> deserialized(bytes.toByteArray()));
      count("AllocObject", 100, () -> allocate(Mortal.class));
      count("NewObject", 100, () -> construct(Mortal.class, Mortal.class, null));
      count("NewObject with Object's constructor", ROUNDS, () -> construct(Mortal.class, Object.class, null));
      count("constructed twice", 100, () -> construct(Mortal.class, Mortal.class, new Mortal()));

      try {
        new Mortal(true);
      } catch (IllegalStateException expected) {
        do System.gc(); while (!finalized.tryAcquire(10, java.util.concurrent.TimeUnit.MILLISECONDS));
        System.out.println("refused after super(): finalized");
      }
    }
  }

  public static void main(String[] args) throws Throwable {
    System.loadLibrary("Finalizable");
    count("before any subclass has a finalizer", ROUNDS, () -> new Base(1L));
    Paths.run();
  }
}

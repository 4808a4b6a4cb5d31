// Prints what JNI's functions do, good use and bad, for comparison with HotSpot. See functions.c.
import java.io.InputStream;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.Callable;

public class Functions {
  interface Named {
    default String name() { return "default"; }
  }

  static class Base implements Named {
    static long shared = 5;
    boolean z; byte b; char c; short s; int i; volatile long j; float f; double d; Object l;

    Base() {}

    Base(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object l) {
      this.z = z; this.b = b; this.c = c; this.s = s; this.i = i; this.j = j; this.f = f; this.d = d; this.l = l;
    }

    @Override public String toString() {
      return Arrays.asList(z, b, (int) c, s, i, j, f, d, l, shared).toString();
    }
  }

  static class Derived extends Base {
    @Override public String toString() { return "derived"; }
  }

  // Defined a second time, in a loader of its own, through DefineClass.
  public static class Copied {}

  static class 名前 {
    static native int under_score();
    static native int 値$(int x);
    static native int 値$(String[] x, long y);
  }

  static native String echo(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object l,
      double d2, double d3, double d4, double d5, double d6, double d7, double d8, float f2, byte b2, Object l2);
  static native boolean wideBoolean(int raw);
  static native byte wideByte(int raw);
  static native char wideChar(int raw);
  static native short wideShort(int raw);
  static native float half(float x);
  static native Object construct(int form);
  static native void doubleFields(Base base);
  static native String callString(Object receiver, Class<?> holder, String name, boolean virtual);
  static native Object allocate(Class<?> klass);
  static native Class<?> find(String name);
  static native Class<?> define(String name, ClassLoader loader, byte[] bytes);
  static native String describe(Class<?> klass);
  static native Object member(Class<?> klass, String name, String descriptor, boolean isStatic);
  static native Object roundTrip(Object member);
  static native Object module(Class<?> klass);
  static native String encode(String text);
  static native String region(String text, int start, int count, int form);
  static native long[] widen(int[] values, int start, int count);
  static native void increment(double[] values, int mode);
  static native void reverseCritical(byte[] from, byte[] to, int mode);
  static native Object[] fill(Class<?> component, int length, Object value, int index, Object other);
  static native String references(Object argument);
  static native void survivePending(Throwable throwable);
  static native void throwNew(Class<?> klass, String message);
  static native boolean clearAfter(Runnable task);
  static native String monitors(Object lock);
  synchronized native boolean holdsOwnLock(boolean fails);
  static synchronized native boolean holdsClassLock();
  static native int recurse(int depth);
  static native ByteBuffer wrap();
  static native String inspect(Object buffer);
  static native int registered();
  static native void register(String name, boolean on);
  static native void missing(int[] x);

  static void show(String label, Callable<Object> action) {
    try {
      System.out.println(label + ": " + Arrays.deepToString(new Object[] {action.call()}));
    } catch (Throwable thrown) {
      // HotSpot words these by what its symbol table happens to hold.
      boolean varies = thrown instanceof IncompatibleClassChangeError;
      System.out.println(label + " throws " + (varies ? thrown.getClass() : thrown));
    }
  }

  static void run(String label, Runnable action) {
    show(label, () -> { action.run(); return "done"; });
  }

  static void calls() {
    show("arguments", () -> echo(true, (byte) -2, '\uffff', (short) -3, -4, Long.MIN_VALUE, 1.5f, -2.5, "one",
        2, 3, 4, 5, 6, 7, 8, 9.5f, (byte) -128, null));
    for (int raw : new int[] {0x100, 0x7fff8082, 2}) {
      show("narrow", () -> Arrays.asList(wideBoolean(raw), wideByte(raw), (int) wideChar(raw), wideShort(raw)));
    }
    show("float", () -> half(3));
    show("names", () -> Arrays.asList(名前.under_score(), 名前.値$(1), 名前.値$(null, 2)));
    run("missing", () -> missing(null));
    for (int form : new int[] {0, 1, 2}) show("construct", () -> construct(form));
    show("virtual", () -> callString(new Derived(), Base.class, "toString", true));
    show("nonvirtual", () -> callString(new Derived(), Base.class, "toString", false));
    show("interface", () -> callString(new Derived(), Named.class, "name", true));
    show("inherited default", () -> callString(new Derived(), Derived.class, "name", true));
    show("abstract", () -> callString("text", CharSequence.class, "toString", false));
    show("null receiver", () -> callString(null, Base.class, "toString", true));
    show("recursion", () -> recurse(50));
    show("overflow", () -> recurse(Integer.MAX_VALUE));
    show("from JNI_OnLoad", () -> registered());
    run("unregister", () -> register("registered", false));
    show("unregistered", () -> registered());
    run("register again", () -> register("registered", true));
    show("registered", () -> registered());
    run("register absent", () -> register("absent", true));
  }

  static void classes() throws Exception {
    for (Class<?> klass : new Class<?>[] {Base.class, Named.class, Number.class, int[].class, int.class}) {
      if (!klass.isPrimitive()) show("allocate", () -> allocate(klass));
      show("describe", () -> describe(klass));
    }
    for (String name : new String[] {"Functions$名前", "[[I", "Ljava/lang/String;", "java.lang.String", "no/Such"}) {
      show("find", () -> find(name));
    }
    try (InputStream file = Functions.class.getResourceAsStream("Functions$Copied.class")) {
      byte[] bytes = file.readAllBytes();
      ClassLoader loader = new ClassLoader(null) {};
      show("define", () -> define(null, loader, bytes).getClassLoader() == loader);
      show("wrong name", () -> define("Other", loader, bytes) == null ? null : "defined");
    }
    show("method", () -> member(Derived.class, "hashCode", "()I", false));
    show("constructor", () -> member(Base.class, "<init>", "()V", false));
    show("inherited constructor", () -> member(Derived.class, "<init>", "(ZBCSIJFDLjava/lang/Object;)V", false));
    show("not static", () -> member(Base.class, "toString", "()Ljava/lang/String;", true));
    show("field", () -> member(Derived.class, "shared", "J", true));
    show("static field", () -> member(Derived.class, "shared", "J", false));
    Method method = String.class.getMethod("indexOf", int.class);
    Field field = Base.class.getDeclaredField("d");
    show("reflected", () -> Arrays.asList(roundTrip(method).equals(method), roundTrip(field).equals(field)));
    show("module", () -> module(String.class));
    Base base = new Base(true, (byte) 100, 'a', (short) -7, 8, 1L << 40, 0.25f, 0.5, null);
    doubleFields(base);
    show("fields", () -> base);
  }

  static void stringsAndArrays() {
    show("modified UTF-8", () -> encode("a\0é名\ud83d\ude00"));
    String longText = "名a".repeat(40_000);
    for (int form : new int[] {0, 1, 2, 3}) {
      show("region", () -> region("hé名!", 1, 2, form));
      show("long region", () -> region(longText, 3, 70_001, form).equals(longText.substring(3, 70_004)));
    }
    show("bad region", () -> region("abc", 2, 2, 0));
    show("widen", () -> widen(new int[] {1, -2, 3}, 1, 2));
    show("past the end", () -> widen(new int[3], 2, 2));
    show("negative start", () -> widen(new int[3], -1, 1));
    show("negative count", () -> widen(new int[3], 0, -1));
    for (int length : new int[] {0, 5, 6_000, 600_000}) {
      int[] values = new int[length];
      Arrays.setAll(values, index -> index * 31);
      show("long copy", () -> Arrays.hashCode(widen(values, 0, length)));
      for (int mode : new int[] {0, 1, 2}) {
        double[] doubles = new double[length];
        increment(doubles, mode);
        byte[] from = new byte[length], to = new byte[length];
        for (int index = 0; index < length; index++) from[index] = (byte) (index * 7 + 1);
        reverseCritical(from, to, mode);
        reverseCritical(from, from, mode);
        show("modes", () -> Arrays.asList(Arrays.hashCode(doubles), Arrays.hashCode(to), Arrays.hashCode(from)));
      }
    }
    show("fill", () -> fill(String.class, 3, "x", 1, null));
    show("bad index", () -> fill(String.class, 3, "x", 3, null));
    show("bad store", () -> fill(String[].class, 3, null, 0, 1));
    show("bad length", () -> fill(String.class, -1, null, 0, null));
    show("buffer", () -> wrap().get(1) + " " + inspect(wrap().position(2).slice()));
    show("heap buffer", () -> inspect(ByteBuffer.allocate(3)));
  }

  static void threadState() {
    show("references", () -> references(new Object()));
    run("pending", () -> survivePending(new IllegalStateException("first")));
    run("throw", () -> throwNew(java.io.IOException.class, "名"));
    run("no message", () -> throwNew(Error.class, null));
    show("clear", () -> clearAfter(() -> { throw new Error(); }));
    show("nothing to clear", () -> clearAfter(() -> {}));
    show("monitors", () -> monitors(new Object()));
    Functions instance = new Functions();
    show("synchronized", () -> instance.holdsOwnLock(false) && holdsClassLock());
    show("synchronized and failing", () -> instance.holdsOwnLock(true));
    show("released", () -> Thread.holdsLock(instance) || Thread.holdsLock(Functions.class));
  }

  public static void main(String[] arguments) throws Exception {
    System.loadLibrary("jni_tests");
    calls();
    classes();
    stringsAndArrays();
    threadState();
  }
}

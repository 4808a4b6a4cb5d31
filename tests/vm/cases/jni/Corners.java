// JNI's functions at the edges of what they accept, for comparison with HotSpot.
// fermata: -Xint
// fermata: -Xcomp
import static jdk.internal.org.objectweb.asm.Opcodes.*;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import jdk.internal.org.objectweb.asm.ClassWriter;

public class Corners {
  static final String TEXT = "()Ljava/lang/String;";
  static final List<String> initialized = new ArrayList<>();
  static volatile boolean flag;

  static native Class<?> find(String name);
  static native Class<?> define(String name, ClassLoader loader, byte[] bytes, int length);
  static native Object method(Class<?> holder, String name, String descriptor, boolean isStatic);
  static native Object field(Class<?> holder, String name, String descriptor, boolean isStatic);
  static native Object call(Object receiver, Class<?> holder, String name, String descriptor, boolean isVirtual);
  static native Object allocate(Class<?> klass);
  static native Object construct(Class<?> klass, Class<?> holder);
  static native String passBoolean(int raw, boolean inArray);
  static native int storeBoolean(int raw);
  static native void throwNew(Class<?> klass, String message, int[] status);
  static native String decode(byte[] bytes);
  static native String newString(int length);
  static native int lengths(String string);
  static native int encodeRegion(String string, int start, int count);
  static native void copyNothing(int[] array, int start, int count);
  static native boolean changeElements(int[] array, int mode);
  static native Object newArray(Class<?> component, int length);
  static native ByteBuffer wrap(long address, long capacity);
  static native long capacity(Object buffer);
  static native Object module(Object klass);
  static native boolean isAssignable(Class<?> from, Class<?> to);
  static native int enter(Object object);
  static native int exit(Object object);
  synchronized native void deleteReceiver(Runnable task);
  static native void awaitException(boolean byCheck);
  static native int countSlots(Object object, int batch, boolean inFrame);
  static native int survivors(Object[] objects, Runnable collect);

  static String describe(boolean value) { return value + " " + (value == true) + " " + (value ^ true); }

  static class Found { static { initialized.add("Found"); } }
  static class FoundAsElement { static { initialized.add("FoundAsElement"); } }
  static class Component { static { initialized.add("Component"); } }
  static class Allocated { static { initialized.add("Allocated"); } }
  static class Failing { static int value = 1 / "".length(); }

  interface Face {
    int hidden = 1;
    static String onInterface() { return "static"; }
    private String secret() { return "private in an interface"; }
    default String inherited() { return "default"; }
    String missing();
  }

  abstract static class Parent implements Face {
    int hidden;
    static int shared;
    private String own() { return "parent's"; }
    String overridden() { return "parent's"; }
  }

  static class Child extends Parent {
    int shared;
    String own() { return "child's"; }
    @Override String overridden() { return "child's"; }
    @Override public String missing() { return "child's"; }
  }

  static class Wordless extends Exception {}
  static class Wordy extends Exception { private Wordy(String message) { super("[" + message + "]"); } }
  static class Refusing extends Exception { Refusing(String message) { throw new IllegalStateException(message); } }

  static byte[] emptyClass(String name) {
    ClassWriter writer = new ClassWriter(0);
    writer.visit(V17, ACC_PUBLIC, name, null, "java/lang/Object", null);
    return writer.toByteArray();
  }

  static boolean isFound(String name) {
    try {
      return find(name) != null;
    } catch (NoClassDefFoundError absent) {
      return false;
    }
  }

  static void classes() {
    for (String name : new String[] {null, "", "I", "[V", "[", "[L;", "L;", "[Ljava/lang/String", "[Ljava.lang.String;", "[II",
        "[Lno/Such;", "/java/lang/String", "java/lang/String;", "LLjava/lang/String;;", "L[I;", "Corners$Found",
        "[[LCorners$FoundAsElement;", "Corners$Failing", "Corners$Failing"}) {
      Report.kind("find " + name, () -> isFound(name));
    }
    Report.kind("most dimensions", () -> isFound("[".repeat(255) + "I"));
    Report.kind("long name", () -> isFound("x".repeat(70_000)));
    Report.kind("array", () -> newArray(Component[].class, 0).getClass());
    Report.kind("too long", () -> newArray(Object.class, Integer.MAX_VALUE));
    for (Class<?> klass : List.of(Allocated.class, Class.class, Failing.class, Parent.class, Thread.State.class)) {
      Report.kind("allocate " + klass, () -> allocate(klass).getClass());
    }
    Report.kind("construct abstract", () -> construct(Parent.class, Parent.class));
    Report.kind("construct as a parent", () -> construct(Child.class, Parent.class).getClass());
    System.out.println(initialized);

    ClassLoader loader = new ClassLoader(null) {};
    String[][] definitions = {{"p/A", "p/A"}, {"p/A", "p/A"}, {"p.B", "p/B"}, {"", "C"}, {null, "java/lang/D"},
                              {"java/x/E", "java/x/E"}, {"x".repeat(70_000), "F"}, {"[LG;", "G"}, {"LH;", "H"}};
    for (String[] names : definitions) {
      byte[] bytes = emptyClass(names[1]);
      Report.kind("define " + names[1], () -> define(names[0], loader, bytes, bytes.length));
    }
    Report.kind("empty name from Java", () -> new ClassLoader() {
      Class<?> define(byte[] bytes) { return defineClass("", bytes, 0, bytes.length); }
    }.define(emptyClass("I")));
    byte[] bytes = emptyClass("java/lang/InBoot");
    for (int length : new int[] {0, 9, bytes.length - 1, bytes.length}) Report.kind("boot", () -> define(null, null, bytes, length));

    List<Class<?>> kinds = List.of(int.class, void.class, Object.class, Cloneable.class, int[].class, Object[].class, Face[].class);
    for (Class<?> from : kinds) {
      Report.value(from + " of " + ((Module) module(from)).getName(), () -> kinds.stream().map(to -> isAssignable(from, to)).toList());
    }
    Report.kind("module of null", () -> module(null));
    Report.kind("module of no class", () -> module(""));
  }

  static void members() {
    for (Class<?> holder : List.of(Child.class, Parent.class, Face.class, int[].class)) {
      for (boolean isStatic : new boolean[] {false, true}) {
        String label = holder.getSimpleName() + (isStatic ? " static " : " ");
        for (String name : List.of("hidden", "shared", "length")) Report.kind(label + name, () -> field(holder, name, "I", isStatic));
        for (String name : List.of("onInterface", "secret", "inherited", "own", "toString")) {
          Report.kind(label + name, () -> method(holder, name, TEXT, isStatic));
        }
        Report.kind(label + "clone", () -> method(holder, "clone", "()Ljava/lang/Object;", isStatic));
        Report.kind(label + "<init>", () -> method(holder, "<init>", "()V", isStatic));
      }
    }
    Report.kind("bad descriptor", () -> method(Child.class, "own", "(", false));
    Report.kind("erroneous class", () -> field(Failing.class, "value", "I", true));
    for (boolean isVirtual : new boolean[] {true, false}) {
      for (Class<?> holder : List.of(Face.class, Parent.class)) {
        for (String name : List.of("secret", "inherited", "missing", "own", "overridden")) {
          Report.kind("call " + holder.getSimpleName() + "." + name, () -> call(new Child(), holder, name, TEXT, isVirtual));
        }
      }
      Report.kind("clone of an array", () -> call(new int[] {1}, Object.class, "clone", "()Ljava/lang/Object;", isVirtual));
      for (String name : List.of("invoke", "invokeExact")) {
        Report.kind(name, () -> call(MethodHandles.constant(int.class, 1), MethodHandle.class, name,
                                     "([Ljava/lang/Object;)Ljava/lang/Object;", isVirtual));
      }
    }
    for (int raw : new int[] {0, 1, 2, 255, 256}) {
      Report.value("boolean " + raw, () -> List.of(passBoolean(raw, false), passBoolean(raw, true), storeBoolean(raw)));
    }
    for (Class<?> klass : List.of(Wordless.class, Wordy.class, Refusing.class)) {
      for (String message : new String[] {klass == Wordless.class ? null : "", "text"}) {
        int[] status = {99};
        try {
          throwNew(klass, message, status);
        } catch (Throwable thrown) {
          System.out.println("ThrowNew " + status[0] + " " + (thrown instanceof LinkageError ? thrown.getClass() : thrown));
        }
      }
    }
  }

  static void stringsAndArrays() {
    for (String hex : List.of("", "c080", "c3a9", "c181", "e08181", "eda080", "edb080eda080", "efbfbf", "41e9", "e941", "c3", "ff41")) {
      Report.value("decode " + hex, () -> decode(HexFormat.of().parseHex(hex + "00")).chars().toArray());
    }
    Report.value("empty string", () -> newString(0));
    Report.kind("negative length", () -> newString(-1));
    Report.value("lengths", () -> lengths("\0\u007f\u0080\u07ff\u0800\ud800"));
    Report.value("unconstructed string", () -> lengths((String) allocate(String.class)));
    int most = Integer.MAX_VALUE;
    for (int[] range : new int[][] {{0, 0}, {3, 0}, {4, 0}, {-1, 0}, {1, -1}, {1, most}, {most, most}, {most + 1, most + 1}}) {
      Report.value("string region", () -> encodeRegion("abc", range[0], range[1]));
      Report.effect("array region", () -> copyNothing(new int[3], range[0], range[1]));
    }
    for (int mode = 0; mode < 4; mode++) {
      int[] array = new int[1];
      System.out.println("copies " + changeElements(new int[0], mode) + " " + changeElements(array, mode) + " " + array[0]);
    }
    for (long capacity : new long[] {0, most, -1}) Report.value("wrap", () -> wrap(0, capacity));
    Report.kind("wrap 2 GiB", () -> wrap(8, 1L << 31));
    for (Object buffer : new Object[] {null, "", IntBuffer.allocate(1), ByteBuffer.allocateDirect(16).asIntBuffer().asReadOnlyBuffer()}) {
      Report.value("capacity", () -> capacity(buffer));
    }
  }

  static void threadState() throws InterruptedException {
    Corners lock = new Corners();
    Report.kind("enter null", () -> enter(null));
    Report.kind("exit null", () -> exit(null));
    Report.value("held between calls", () -> {
      int status = enter(lock) + enter(lock);
      lock.wait(1);
      return List.of(status + exit(lock), Thread.holdsLock(lock), exit(lock), Thread.holdsLock(lock));
    });
    lock.deleteReceiver(System::gc);
    System.out.println("held after the receiver was deleted: " + Thread.holdsLock(lock));

    if (Checks.CAN_STOP_THREADS) stopInNativeCode();

    for (int batch : new int[] {10, 100}) {
      System.out.println("slots are reused: " + (countSlots(lock, batch, false) < 1000) + " " + (countSlots(lock, batch, true) < 1000));
    }
    Object[] objects = new Object[5000];
    Arrays.setAll(objects, index -> new Object());
    System.out.println("local references: " + survivors(objects, System::gc));
  }

  @SuppressWarnings("deprecation")
  static void stopInNativeCode() throws InterruptedException {
    for (boolean byCheck : new boolean[] {true, false}) {
      flag = false;
      Thread looping = Waits.start("looping", () -> awaitException(byCheck));
      Waits.until(() -> flag);
      looping.stop();
      looping.join();
    }
    System.out.println("stopped in native code");
  }

  public static void main(String[] arguments) throws Exception {
    System.loadLibrary("Corners");
    classes();
    members();
    stringsAndArrays();
    threadState();
  }
}

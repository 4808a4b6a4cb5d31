// Downcalls and upcalls, with the functions of ForeignCalls.c.
// since: 21
// options: --enable-native-access=ALL-UNNAMED
// fermata:
// fermata: -Xbatch -XX:CompileThreshold=20 -XX:+SafepointALot -Xmn1m
import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.*;
import java.util.*;

public class ForeignCalls {
  static final Linker LINKER = Linker.nativeLinker();
  static final Arena ARENA = Arena.global();
  static final MemoryLayout MIXED = MemoryLayout.structLayout(JAVA_LONG, JAVA_DOUBLE),
      POINT = MemoryLayout.structLayout(JAVA_DOUBLE, JAVA_DOUBLE),
      LARGE = MemoryLayout.structLayout(MemoryLayout.sequenceLayout(5, JAVA_LONG));
  static final FunctionDescriptor MANY = FunctionDescriptor.of(JAVA_DOUBLE, JAVA_BYTE, JAVA_DOUBLE, JAVA_SHORT, JAVA_FLOAT,
      JAVA_INT, JAVA_DOUBLE, JAVA_LONG, JAVA_DOUBLE, JAVA_INT, JAVA_DOUBLE, JAVA_INT, JAVA_DOUBLE, JAVA_BYTE, JAVA_DOUBLE,
      JAVA_LONG, JAVA_DOUBLE, JAVA_FLOAT, JAVA_DOUBLE);
  static final List<Thread> CALLERS = new ArrayList<>();

  static {
    System.loadLibrary("ForeignCalls");
  }

  static MethodHandle function(String name, FunctionDescriptor descriptor, Linker.Option... options) {
    SymbolLookup lookup = SymbolLookup.loaderLookup().or(LINKER.defaultLookup());
    return LINKER.downcallHandle(lookup.find(name).get(), descriptor, options);
  }

  static MethodHandle function(String name, MemoryLayout result, MemoryLayout... parameters) {
    return function(name, FunctionDescriptor.of(result, parameters));
  }

  static MemorySegment stub(String name, FunctionDescriptor descriptor, Arena arena) throws Exception {
    MethodHandle target = MethodHandles.lookup().findStatic(ForeignCalls.class, name, descriptor.toMethodType());
    return LINKER.upcallStub(target, descriptor, arena);
  }

  static MemorySegment words(long... values) {
    return ARENA.allocate(8L * values.length, 8).copyFrom(MemorySegment.ofArray(values));
  }

  static String show(Object segment) {
    return Arrays.toString(((MemorySegment) segment).toArray(JAVA_LONG));
  }

  static void primitives() throws Throwable {
    System.out.println(function("narrow_byte", JAVA_BYTE, JAVA_INT).invoke(0x1234_56f0));
    System.out.println((int) (char) function("narrow_char", JAVA_CHAR, JAVA_INT).invoke(-2));
    System.out.println(function("is_odd", JAVA_BOOLEAN, JAVA_LONG).invoke(-257L));
    System.out.println(function("half", JAVA_FLOAT, JAVA_FLOAT).invoke(5f));
    System.out.println(function("many", MANY).invoke((byte) -1, 2.0, (short) -3, 4f, -5, 6.0, -7L, 8.0, -9, 10.0, -11,
        12.0, (byte) -13, 14.0, -15L, 16.0, 17f, 18.0));
  }

  static void structs() throws Throwable {
    long one = Double.doubleToLongBits(1), two = Double.doubleToLongBits(2);
    System.out.println(show(function("scale_mixed", MIXED, MIXED, JAVA_INT).invoke(ARENA, words(7, one), 2)));
    System.out.println(show(function("swap_point", POINT, POINT).invoke(ARENA, words(one, two))));
    System.out.println(show(function("reverse_large", LARGE, LARGE).invoke(ARENA, words(1, 2, 3, 4, 5))));
  }

  static void variadicAndErrno() throws Throwable {
    MemorySegment text = ARENA.allocate(16), format = ARENA.allocate(8).copyFrom(MemorySegment.ofArray("%d %.1f".getBytes()));
    function("snprintf", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS, JAVA_INT, JAVA_DOUBLE),
        Linker.Option.firstVariadicArg(3)).invoke(text, 16L, format, -4, 2.5);
    System.out.println(new String(text.toArray(JAVA_BYTE)).trim());
    MemorySegment state = ARENA.allocate(Linker.Option.captureStateLayout());
    MethodHandle fail = function("fail_with", FunctionDescriptor.of(JAVA_INT, JAVA_INT), Linker.Option.captureCallState("errno"));
    System.out.println(fail.invoke(state, 71) + " " + state.get(JAVA_INT, 0));
  }

  static double many(byte a, double b, short c, float d, int e, double f, long g, double h, int i, double j, int k,
      double l, byte m, double n, long o, double p, float q, double r) {
    System.out.println(List.of(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r));
    return 0.25;
  }

  static MemorySegment same(MemorySegment struct) {
    System.gc();
    return words(struct.toArray(JAVA_LONG));
  }

  static void noteCaller() {
    CALLERS.add(Thread.currentThread());
  }

  static void upcalls() throws Throwable {
    try (Arena arena = Arena.ofShared()) {
      System.out.println(function("call_many", JAVA_DOUBLE, ADDRESS).invoke(stub("many", MANY, arena)));
      System.out.println(function("call_mixed", JAVA_DOUBLE, ADDRESS).invoke(stub("same", FunctionDescriptor.of(MIXED, MIXED), arena)));
      System.out.println(function("call_point", JAVA_DOUBLE, ADDRESS).invoke(stub("same", FunctionDescriptor.of(POINT, POINT), arena)));
      System.out.println(function("call_large", JAVA_LONG, ADDRESS).invoke(stub("same", FunctionDescriptor.of(LARGE, LARGE), arena)));
      function("call_on_new_thread", FunctionDescriptor.ofVoid(ADDRESS)).invoke(stub("noteCaller", FunctionDescriptor.ofVoid(), arena));
    }
    Thread caller = CALLERS.get(0);
    caller.join();
    System.out.println("one thread " + (caller == CALLERS.get(1)) + ", daemon " + caller.isDaemon());
  }

  static int compare(MemorySegment one, MemorySegment other) {
    return Long.compare(one.get(JAVA_LONG, 0), other.get(JAVA_LONG, 0));
  }

  static final MethodHandle HALF = function("half", JAVA_FLOAT, JAVA_FLOAT);

  static void compiled() throws Throwable {
    float sum = 0;
    for (int i = 0; i < 50_000; i++) sum += (float) HALF.invokeExact((float) (i % 16));
    MemorySegment values = words(new Random(1).longs(2000).toArray());
    MemoryLayout pointer = ADDRESS.withTargetLayout(JAVA_LONG);
    function("qsort", FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS))
        .invoke(values, 2000L, 8L, stub("compare", FunctionDescriptor.of(JAVA_INT, pointer, pointer), ARENA));
    System.out.println(sum + " " + Arrays.hashCode(values.toArray(JAVA_LONG)));
  }

  public static void main(String[] args) throws Throwable {
    primitives();
    structs();
    variadicAndErrno();
    upcalls();
    compiled();
  }
}

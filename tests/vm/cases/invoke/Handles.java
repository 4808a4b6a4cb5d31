// fermata:
// fermata: -XX:CollectEvery=300 -XX:+SafepointALot
// options: -esa
import static java.lang.invoke.MethodHandles.*;
import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.*;
import java.nio.*;
import java.util.*;
import java.util.function.*;

public class Handles {
  interface Named { default String name() { return "default"; } private String secret() { return "secret"; } }
  static class Base implements Named { protected String kind() { return "base"; } }
  static class Derived extends Base { protected String kind() { return "derived"; } static final Lookup lookup = lookup(); }
  static class Lazy { static long value = 5; static { System.out.println("Lazy starts"); } }

  static byte small;
  volatile double real;
  Object reference;

  static String mixed(byte a, long b, float c, Object d, double e, char f, boolean g) {
    return "" + a + b + c + d + e + f + g;
  }

  static void methods() throws Throwable {
    Lookup lookup = lookup();
    MethodType text = methodType(String.class);
    MethodHandle mixed = lookup.unreflect(Arrays.stream(Handles.class.getDeclaredMethods())
        .filter(method -> method.getName().equals("mixed")).findAny().get());
    Report.value("exact", () -> (String) mixed.invokeExact((byte) -1, 1L << 40, 2f, (Object) "x", 3d, 'c', true));
    Report.value("converted", () -> mixed.invokeWithArguments((byte) 1, 2, 3, 4, 5f, 'c', false));
    Report.value("inexact", () -> mixed.invokeExact());
    Report.value("virtual", () -> lookup.findVirtual(Base.class, "kind", text).invoke(new Derived()));
    Report.value("special", () -> Derived.lookup.findSpecial(Base.class, "kind", text, Derived.class).invoke(new Derived()));
    Report.value("inherited default", () -> lookup.findVirtual(Base.class, "name", text).invoke(new Derived()));
    Report.value("private", () -> lookup.findVirtual(Named.class, "secret", text).invoke(new Base()));
    Report.value("Object's", () -> lookup.findVirtual(List.class, "toString", text).invoke(List.of(1)));
    Report.value("array clone", () -> lookup.findVirtual(int[].class, "clone", methodType(Object.class)).invoke(new int[2]));
    Report.value("null receiver", () -> lookup.findVirtual(Base.class, "kind", text).invoke((Base) null));
    Report.value("wrong receiver", () -> explicitCastArguments(lookup.findVirtual(Named.class, "name", text),
        methodType(String.class, Object.class)).invoke("text"));
    Report.kind("absent", () -> lookup.findStatic(Base.class, "absent", text));
    Report.kind("not static", () -> lookup.findStatic(Base.class, "kind", text));
    Report.kind("closed", () -> lookup.findGetter(String.class, "hash", int.class));
    Report.value("constructor", () -> lookup.findConstructor(StringBuilder.class, methodType(void.class, String.class)).invoke("new"));
    Report.value("caller sensitive", () -> lookup.findStatic(MethodHandles.class, "lookup", methodType(Lookup.class))
        .invoke().toString().startsWith("Handles"));
    Report.value("public lookup", () -> publicLookup().findConstructor(Handles.class, methodType(void.class)).invoke() != null);
    Report.kind("public lookup of a private class", () -> publicLookup().findVirtual(Named.class, "name", text));
    Report.value("reveal", () -> lookup.revealDirect(lookup.findVirtual(Derived.class, "name", text)));
    Report.value("reflective", () -> MethodHandle.class.getMethod("invoke", Object[].class).invoke(mixed, (Object) null));
    MethodHandle getter = lookup.findStaticGetter(Lazy.class, "value", long.class);
    Report.value("initializes late", () -> getter.invoke());

    MethodHandle sum = lookup.findStatic(Integer.class, "sum", methodType(int.class, int.class, int.class));
    Report.value("loop", () -> countedLoop(constant(int.class, 1000), null, sum).invoke());
    Report.value("catch", () -> catchException(throwException(String.class, Error.class), Error.class,
        lookup.findVirtual(Error.class, "getMessage", text)).invoke(new Error("caught")));
    Report.value("widest", () -> identity(int[].class).asCollector(int[].class, 250).invokeWithArguments(Collections.nCopies(250, 1)));
    Report.value("proxy", () -> MethodHandleProxies.asInterfaceInstance(IntBinaryOperator.class, sum).applyAsInt(2, 3));
  }

  static void callSites() throws Throwable {
    for (CallSite site : List.of(new MutableCallSite(constant(int.class, 0)), new VolatileCallSite(constant(int.class, 0)))) {
      MethodHandle invoker = site.dynamicInvoker();
      long total = 0;
      for (int i = 0; i < 30_000; i++) {
        if (i % 10_000 == 0) site.setTarget(constant(int.class, i));
        total += (int) invoker.invokeExact();
      }
      System.out.println(total);
    }
    SwitchPoint point = new SwitchPoint();
    MethodHandle guarded = point.guardWithTest(constant(String.class, "valid"), constant(String.class, "invalid"));
    Report.value("before", () -> guarded.invoke());
    SwitchPoint.invalidateAll(new SwitchPoint[] {point});
    Report.value("after", () -> guarded.invoke());
  }

  // Every access mode, with operands of the variable's type.
  static void everyMode(VarHandle handle, Object operand, Object... place) {
    for (VarHandle.AccessMode mode : VarHandle.AccessMode.values()) {
      if (mode.name().startsWith("WEAK")) continue;
      List<Object> values = new ArrayList<>(List.of(place));
      while (values.size() < handle.accessModeType(mode).parameterCount()) values.add(operand);
      Report.kind(handle.varType() + " " + mode, () -> handle.toMethodHandle(mode).invokeWithArguments(values));
    }
  }

  public static void main(String[] arguments) throws Throwable {
    methods();
    callSites();
    everyMode(lookup().findStaticVarHandle(Handles.class, "small", byte.class), (byte) -100);
    everyMode(lookup().findVarHandle(Handles.class, "real", double.class), -0.5, new Handles());
    everyMode(lookup().findVarHandle(Handles.class, "reference", Object.class), "text", new Handles());
    everyMode(byteBufferViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN), 1L << 62, ByteBuffer.allocateDirect(16), 8);
    VarHandle element = arrayElementVarHandle(Object[].class);
    Report.value("store check", () -> element.getAndSet(new String[1], 0, 1));
    Report.value("bounds", () -> element.getVolatile(new String[1], 1));
  }
}

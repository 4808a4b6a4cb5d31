// until: 17
// options: --add-modules=jdk.incubator.foreign --enable-native-access=ALL-UNNAMED
// fermata:
// fermata: -XX:+SafepointALot -XX:CollectEvery=500
import static java.lang.invoke.MethodType.methodType;
import static jdk.incubator.foreign.CLinker.*;

import java.lang.invoke.*;
import java.util.*;
import jdk.incubator.foreign.*;

public class IncubatingLinker {
  static final CLinker linker = CLinker.getInstance();

  static MethodHandle function(String name, MethodType type, MemoryLayout result, MemoryLayout... parameters) {
    return linker.downcallHandle(systemLookup().lookup(name).get(), type, FunctionDescriptor.of(result, parameters));
  }

  static MemoryAddress stub(String name, MethodType type, FunctionDescriptor layouts, ResourceScope scope) throws Exception {
    return linker.upcallStub(MethodHandles.lookup().findStatic(IncubatingLinker.class, name, type), layouts, scope);
  }

  static int compare(MemoryAddress left, MemoryAddress right) {
    MemorySegment all = MemorySegment.globalNativeSegment();
    return Integer.compare(MemoryAccess.getIntAtOffset(all, left.toRawLongValue()), MemoryAccess.getIntAtOffset(all, right.toRawLongValue()));
  }

  static double many(long a, long b, long c, long d, long e, long f, long g, float h, double i, int j) {
    System.gc();
    System.out.println(List.of(a, b, c, d, e, f, g, h, i, j));
    return -i;
  }

  static long onForeignThread(long argument) {
    System.out.println("daemon " + Thread.currentThread().isDaemon() + " " + argument);
    return 0;
  }

  public static void main(String[] arguments) throws Throwable {
    Class<?> address = MemoryAddress.class;
    try (ResourceScope scope = ResourceScope.newSharedScope()) {
      SegmentAllocator allocator = SegmentAllocator.ofScope(scope);
      System.out.println(function("ldexp", methodType(double.class, double.class, int.class), C_DOUBLE, C_DOUBLE, C_INT).invoke(1.5, 4));
      MemorySegment quotient = (MemorySegment) function("ldiv", methodType(MemorySegment.class, long.class, long.class),
          MemoryLayout.structLayout(C_LONG, C_LONG), C_LONG, C_LONG).invoke(allocator, 47L, 5L);
      System.out.println(Arrays.toString(quotient.toLongArray()));
      MemorySegment text = allocator.allocate(64);
      function("sprintf", methodType(int.class, address, address, double.class), C_INT, C_POINTER, C_POINTER, asVarArg(C_DOUBLE))
          .invoke(text.address(), toCString("%.2f", scope).address(), Math.PI);
      System.out.println(toJavaString(text));

      MemorySegment numbers = allocator.allocateArray(C_INT, new Random(1).ints(200, 0, 1000).toArray());
      function("qsort", methodType(int.class, address, long.class, long.class, address), C_INT, C_POINTER, C_LONG, C_LONG, C_POINTER)
          .invoke(numbers.address(), 200L, 4L,
              stub("compare", methodType(int.class, address, address), FunctionDescriptor.of(C_INT, C_POINTER, C_POINTER), scope));
      System.out.println(Arrays.toString(numbers.toIntArray()));

      // Down and straight up again, with arguments on the stack.
      MethodType type = methodType(double.class, Collections.nCopies(7, long.class)).appendParameterTypes(float.class, double.class, int.class);
      FunctionDescriptor layouts = FunctionDescriptor.of(C_DOUBLE, Collections.nCopies(7, C_LONG).toArray(MemoryLayout[]::new))
          .withAppendedArgumentLayouts(C_FLOAT, C_DOUBLE, C_INT);
      System.out.println(linker.downcallHandle(stub("many", type, layouts, scope), type, layouts).invoke(1, 2, 3, 4, 5, 6, 7, 8f, 9d, -10));

      MemorySegment thread = allocator.allocate(C_LONG);
      function("pthread_create", methodType(int.class, address, long.class, address, long.class), C_INT, C_POINTER, C_LONG, C_POINTER, C_LONG)
          .invoke(thread.address(), 0, stub("onForeignThread", methodType(long.class, long.class), FunctionDescriptor.of(C_LONG, C_LONG), scope), 42);
      function("pthread_join", methodType(int.class, long.class, long.class), C_INT, C_LONG, C_LONG).invoke(MemoryAccess.getLong(thread), 0);
    }
  }
}

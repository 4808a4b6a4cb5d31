// Critical downcalls that are given arrays, while another thread makes the collector move all that it may.
// since: 25
// options: --enable-native-access=ALL-UNNAMED
// fermata: -Xmn1m
import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;

public class CriticalCalls {
  static volatile Object garbage;

  public static void main(String[] args) throws Throwable {
    Linker.Option critical = Linker.Option.critical(true);
    MethodHandle sum = ForeignCalls.function("sum_and_clear", FunctionDescriptor.of(JAVA_LONG, ADDRESS, JAVA_INT), critical);
    MethodHandle fail = ForeignCalls.function("fail_with", FunctionDescriptor.of(JAVA_INT, JAVA_INT), critical,
        Linker.Option.captureCallState("errno"));
    Thread.ofPlatform().daemon().start(() -> {
      while (true) garbage = new byte[1000];
    });
    long total = 0, left = 0;
    for (int round = 0; round < 20_000; round++) {
      int[] values = new int[3000], state = new int[1];
      Arrays.fill(values, round);
      total += (long) sum.invokeExact(MemorySegment.ofArray(values).asSlice(8), values.length - 2);
      total += (int) fail.invokeExact(MemorySegment.ofArray(state), round) + state[0];
      for (int value : values) left += value;
    }
    System.out.println(total + " " + left);
    System.out.println((long) sum.invokeExact(Arena.global().allocateFrom(JAVA_INT, 1, 2, 3), 3));
  }
}

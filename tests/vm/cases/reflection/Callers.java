// Who is on the stack, as StackWalker and caller-sensitive methods see it.
// fermata:
// fermata: -XX:CollectEvery=100
import java.lang.StackWalker.Option;
import java.lang.invoke.*;
import java.util.*;

public class Callers {
  public static Object walk(int depth, Set<Option> options) {
    if (depth > 0) return walk(depth - 1, options);
    return StackWalker.getInstance(options).walk(frames -> frames.skip(98)
        .map(frame -> frame + " " + frame.getByteCodeIndex() + " " + frame.getMethodName() + " " + frame.isNativeMethod()).toList());
  }

  public static Object caller() {
    return StackWalker.getInstance(Option.RETAIN_CLASS_REFERENCE).getCallerClass();
  }

  public static void main(String[] arguments) throws Throwable {
    for (Set<Option> options : List.of(Set.<Option>of(), Set.of(Option.SHOW_REFLECT_FRAMES))) {
      Report.value("walk", () -> Callers.class.getMethod("walk", int.class, Set.class).invoke(null, 100, options));
    }
    Report.value("caller through reflection", () -> Callers.class.getMethod("caller").invoke(null));
    Report.value("caller through a handle",
        () -> MethodHandles.lookup().findStatic(Callers.class, "caller", MethodType.methodType(Object.class)).invoke());
    Report.value("sensitive", () -> MethodHandles.class.getMethod("lookup").invoke(null));
  }
}

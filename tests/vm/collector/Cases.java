import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Comparator;

final class Cases {
  static void check(boolean holds, String claim) {
    if (!holds) throw new AssertionError("not true: " + claim);
  }

  /**
   * Runs every public static method without parameters, and prints "passed" at the end. Those that are named for
   * stopping or suspending a thread are left out where the JDK cannot do that.
   */
  static void run(Class<?> cases) throws Exception {
    Checks.checkVm();
    Method[] methods = cases.getDeclaredMethods();
    Arrays.sort(methods, Comparator.comparing(Method::getName));
    for (Method method : methods) {
      if (!Modifier.isPublic(method.getModifiers()) || method.getParameterCount() != 0) continue;
      if (!Checks.CAN_STOP_THREADS && method.getName().matches("(stop[A-Z]|suspen).*")) continue;
      System.out.println(method.getName());
      method.invoke(null);
    }
    System.out.println("passed");
  }
}

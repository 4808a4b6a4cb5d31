import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Comparator;
import java.util.concurrent.Callable;

final class Cases {
  static void check(boolean holds, String claim) {
    if (!holds) throw new AssertionError("not true: " + claim);
  }

  /** Runs every public static method without parameters, and prints "passed" at the end. */
  static void run(Class<?> cases) throws Exception {
    check(System.getProperty("java.vm.name").startsWith("Fermata"), "this is Fermata");
    Method[] methods = cases.getDeclaredMethods();
    Arrays.sort(methods, Comparator.comparing(Method::getName));
    for (Method method : methods) {
      if (!Modifier.isPublic(method.getModifiers()) || method.getParameterCount() != 0) continue;
      System.out.println(method.getName());
      method.invoke(null);
    }
    System.out.println("passed");
  }

  static Thread start(String name, Callable<?> task) {
    Thread thread = new Thread(null, () -> {
      try {
        task.call();
      } catch (ThreadDeath death) {
        throw death;
      } catch (Throwable failure) {
        failure.printStackTrace();
        Runtime.getRuntime().halt(1);
      }
    }, name, 16 << 20);
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  static void await(Callable<Boolean> condition) throws Exception {
    while (!condition.call()) Thread.yield();
  }
}

// Ten rounds of a thousand loaders, whose classes use all that keeps metadata: lambdas, reflection, proxies.
// labels: slow
import java.lang.invoke.MethodHandles;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.lang.reflect.Proxy;
import java.nio.file.*;
import java.util.function.Supplier;

public class Unloading {
  public static class Plugin implements Supplier<Object> {
    static final long[] state = new long[500];
    static int calls;

    public Object get() {
      Supplier<Object> lambda = () -> "call " + ++calls + " of " + new Plugin[1].length;
      Object proxy = Proxy.newProxyInstance(Plugin.class.getClassLoader(), new Class<?>[] {Supplier.class},
          (self, method, values) -> lambda.get());
      return ((Supplier<?>) proxy).get();
    }

    public static Object fail() {
      return new Throwable();
    }
  }

  static final byte[] plugin = ClassFiles.read("Unloading$Plugin");

  static Class<?> load() {
    return new Classes().define(plugin);
  }

  static long residentKilobytes() throws Exception {
    String status = Files.readString(Path.of("/proc/self/status"));
    return Long.parseLong(status.replaceAll("(?s).*VmRSS:\\s*(\\d+).*", "$1"));
  }

  static void keptBy(String label, java.util.concurrent.Callable<Object[]> classAndKeeper) throws Exception {
    Object[] pair = classAndKeeper.call();
    WeakReference<Object> type = new WeakReference<>(pair[0]);
    pair[0] = null;
    System.gc();
    boolean kept = type.get() != null;
    pair[1] = null;
    System.gc();
    System.out.println(label + " keeps it " + kept + ", then gone " + (type.get() == null));
  }

  static Object[] with(Class<?> type, java.util.function.Function<Class<?>, Report.Expression> keeper) {
    try {
      return new Object[] {type, keeper.apply(type).evaluate()};
    } catch (Throwable failure) {
      throw new AssertionError(failure);
    }
  }

  public static void main(String[] arguments) throws Exception {
    keptBy("an instance", () -> with(load(), type -> () -> type.getConstructor().newInstance()));
    keptBy("an array", () -> with(load(), type -> () -> java.lang.reflect.Array.newInstance(type, 0, 0)));
    keptBy("its loader", () -> with(load(), type -> type::getClassLoader));
    keptBy("a stack trace", () -> with(load(), type -> () -> type.getMethod("fail").invoke(null)));
    keptBy("a hidden class's instance", () -> with(MethodHandles.lookup().defineHiddenClass(plugin, true).lookupClass(),
        type -> () -> type.getConstructor().newInstance()));

    long[] resident = new long[10];
    for (int round = 0; round < resident.length; round++) {
      for (int i = 0; i < 1000; i++) {
        Object answer = ((Supplier<?>) load().getConstructor().newInstance()).get();
        if (!answer.equals("call 1 of 1")) throw new AssertionError(answer);
      }
      // The JDK's caches of method types let go only after a first collection.
      for (int i = 0; i < 2; i++) System.gc();
      resident[round] = residentKilobytes();
    }
    System.err.println(java.util.Arrays.toString(resident));
    System.out.println("flat " + (resident[9] <= resident[1] * 1.1));
    System.out.println("unloaded " + (ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount() >= 30_000));
  }
}

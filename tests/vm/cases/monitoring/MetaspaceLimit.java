// Each kind of leak ends in OutOfMemoryError at MaxMetaspaceSize, and the program goes on once it is dropped.
// options: -Xmx256m -XX:MaxMetaspaceSize=8m
// labels: slow
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.ref.SoftReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;

public class MetaspaceLimit {
  static final MemoryPoolMXBean pool = ManagementFactory.getMemoryPoolMXBeans().stream()
      .filter(each -> each.getName().equals("Metaspace")).findAny().get();

  static void leak(String kind) throws Exception {
    Callable<Object> leak = MetaspaceLeaks.named(kind);
    List<Object> kept = new ArrayList<>();
    OutOfMemoryError error = MetaspaceLeaks.fill(leak, kept);
    long full = pool.getUsage().getCommitted();
    kept.clear();
    leak.call();
    System.gc();
    System.out.println(kind + ": " + error + ", was nearly full " + (full > 7 << 20 && full <= 8 << 20)
        + ", is freed " + (pool.getUsage().getUsed() < 4 << 20));
  }

  // Together they define several times the limit.
  static void garbageFromManyThreads() throws Exception {
    Callable<Object> leak = MetaspaceLeaks.named("methods");
    List<Thread> threads = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      threads.add(Waits.start("definer", () -> {
        for (int count = 0; count < 150; count++) leak.call();
      }));
    }
    for (Thread thread : threads) thread.join();
    System.out.println("garbage is unloaded in time");
  }

  public static void main(String[] arguments) throws Exception {
    System.out.println("limit " + pool.getUsage().getMax());
    for (String kind : "loaders hidden lambdas arrays methods fields code tables".split(" ")) leak(kind);
    garbageFromManyThreads();

    Callable<Object> leak = MetaspaceLeaks.named("methods");
    List<SoftReference<Object>> cache = new ArrayList<>();
    for (int i = 0; i < 300; i++) cache.add(new SoftReference<>(leak.call()));
    System.out.println("soft references give way: " + (cache.get(0).get() == null));
  }
}

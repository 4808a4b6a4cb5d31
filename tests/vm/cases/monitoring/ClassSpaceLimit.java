// options: -Xmx256m -XX:CompressedClassSpaceSize=16m
// labels: slow
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;

public class ClassSpaceLimit {
  public static void main(String[] arguments) throws Exception {
    Callable<Object> leak = MetaspaceLeaks.named("tables");
    List<Object> kept = new ArrayList<>();
    OutOfMemoryError error = MetaspaceLeaks.fill(leak, kept);
    kept.clear();
    leak.call();
    System.out.println(error);
    for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
      if (pool.getName().equals("Compressed Class Space"))
        System.out.println(pool.getUsage().getMax() + " " + (pool.getPeakUsage().getUsed() > 8 << 20));
    }
  }
}

// Thresholds, their counts and peaks, under full collections and under concurrent cycles.
// options: -Xms256m -Xmx256m -Xmn16m -XX:MetaspaceSize=64m
// fermata:
// fermata: -XX:-ExplicitGCInvokesConcurrent
import java.lang.management.*;
import java.util.ArrayList;
import java.util.List;

public class Thresholds {
  static final int THRESHOLD = 20 << 20, LARGE = 30 << 20;
  static final Alarms alarms = new Alarms();
  static final MemoryPoolMXBean old = Alarms.pool("Tenured Gen");
  static Object kept;

  static void afterCollections() throws Exception {
    kept = new byte[LARGE];
    System.gc();  // From before the threshold, so it does not count.
    old.setCollectionUsageThreshold(THRESHOLD);
    for (int i = 0; i < 2; i++) {
      System.gc();
      alarms.printNext(THRESHOLD);
    }
    kept = null;
    System.gc();
    Waits.until(() -> !old.isCollectionUsageThresholdExceeded());
    MemoryUsage after = old.getCollectionUsage();
    System.out.println(old.getCollectionUsageThresholdCount() + " " + (after.getUsed() < THRESHOLD) + " "
        + (after.getCommitted() >= after.getUsed()) + ", peak " + (old.getPeakUsage().getUsed() >= LARGE));
    old.setCollectionUsageThreshold(0);
    old.resetPeakUsage();
    System.out.println("peak after reset " + (old.getPeakUsage().getUsed() < THRESHOLD));
  }

  // No collection follows the crossings.
  static void betweenCollections() throws Exception {
    old.setUsageThreshold(THRESHOLD);
    for (int i = 0; i < 2; i++) {
      kept = new byte[LARGE];
      alarms.printNext(THRESHOLD);
      kept = null;
      System.gc();
      Waits.until(() -> !old.isUsageThresholdExceeded());
    }
    old.setUsageThreshold(1);
    alarms.printNext(1);
    old.setUsageThreshold(0);
  }

  static void inMetaspace() throws Exception {
    MemoryPoolMXBean metaspace = Alarms.pool("Metaspace");
    long threshold = metaspace.getUsage().getUsed() + (2 << 20);
    metaspace.setUsageThreshold(threshold);
    List<Object> classes = new ArrayList<>();
    while (metaspace.getUsage().getUsed() < threshold + (1 << 20)) classes.add(MetaspaceLeaks.named("methods").call());
    System.gc();  // HotSpot looks at this pool only now.
    alarms.printNext(threshold);
    classes.clear();
    System.gc();
    System.out.println("unloaded " + (metaspace.getUsage().getUsed() < threshold) + ", peak "
        + (metaspace.getPeakUsage().getUsed() > threshold) + ", " + metaspace.getCollectionUsage());
  }

  public static void main(String[] arguments) throws Exception {
    System.out.println("committed as -Xms says " + (Runtime.getRuntime().totalMemory() > 250 << 20));
    afterCollections();
    betweenCollections();
    inMetaspace();
    System.out.println("other alarms " + alarms.queue.size());
  }
}

// The alarm goes off after a cycle that the old generation's occupancy has started, long before a full collection.
// options: -Xms32m -Xmx256m -Xmn8m
// labels: slow
import java.lang.management.MemoryPoolMXBean;

public class LowMemory {
  static final int THRESHOLD = 10 << 20;

  public static void main(String[] arguments) throws Exception {
    Alarms alarms = new Alarms();
    MemoryPoolMXBean old = Alarms.pool("Tenured Gen");
    old.setCollectionUsageThreshold(THRESHOLD);
    Object[] ring = new Object[50_000];
    for (int i = 0; i < 10_000_000 && old.getCollectionUsage().getUsed() < THRESHOLD; i++)
      ring[i % ring.length] = new byte[400];
    alarms.printNext(THRESHOLD);
    System.out.println(old.isCollectionUsageThresholdExceeded() + " " + (old.getCollectionUsageThresholdCount() > 0));
  }
}

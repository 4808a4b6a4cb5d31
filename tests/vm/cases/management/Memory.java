// options: -Xmx64m -Dgiven=yes -XX:-ExplicitGCInvokesConcurrent
import com.sun.management.*;
import java.lang.management.*;
import java.lang.management.GarbageCollectorMXBean;
import java.util.*;
import java.util.concurrent.*;
import javax.management.*;
import javax.management.openmbean.CompositeData;

public class Memory {
  static Object kept;

  static long collections() {
    return ManagementFactory.getGarbageCollectorMXBeans().stream()
        .mapToLong(GarbageCollectorMXBean::getCollectionCount).sum();
  }

  static void usage() {
    MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
    MemoryPoolMXBean old = ManagementFactory.getMemoryPoolMXBeans().stream()
        .filter(pool -> pool.getName().equals("Tenured Gen")).findAny().get();
    kept = new byte[20 << 20];
    memory.gc();
    System.out.println("old " + old.getUsage().getUsed() / (20 << 20) + ", after collection "
        + old.getCollectionUsage().getUsed() / (20 << 20) + ", heap " + memory.getHeapMemoryUsage().getUsed() / (20 << 20));
    kept = null;
    long before = collections();
    memory.gc();
    System.out.println("collections " + (collections() - before) + ", peak " + old.getPeakUsage().getUsed() / (20 << 20));
    old.resetPeakUsage();
    System.out.println("peak " + old.getPeakUsage().getUsed() / (20 << 20));
    System.out.println((memory.getNonHeapMemoryUsage().getUsed() > 0) + " " + memory.getObjectPendingFinalizationCount());

    BlockingQueue<Notification> notices = new LinkedBlockingQueue<>();
    ((NotificationEmitter) memory).addNotificationListener((notice, unused) -> notices.add(notice), null, null);
    old.setCollectionUsageThreshold(10 << 20);
    kept = new byte[20 << 20];
    memory.gc();
    Waits.until(() -> !notices.isEmpty());
    System.out.println(notices.peek().getType() + " " + old.isCollectionUsageThresholdExceeded());
    kept = null;
  }

  static void collectionNotices() throws Exception {
    BlockingQueue<GarbageCollectionNotificationInfo> notices = new LinkedBlockingQueue<>();
    for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
      ((NotificationEmitter) collector).addNotificationListener((notice, unused) ->
          notices.add(GarbageCollectionNotificationInfo.from((CompositeData) notice.getUserData())), null, null);
    }
    System.gc();
    GarbageCollectionNotificationInfo notice;
    do notice = notices.take(); while (!notice.getGcCause().equals("System.gc()"));
    System.out.println(notice.getGcName() + ", " + notice.getGcAction() + ", "
        + notice.getGcInfo().getMemoryUsageAfterGc().containsKey("Eden Space"));
  }

  // Monitoring agents read every attribute of every bean.
  static void everyAttribute() throws Exception {
    MBeanServer server = ManagementFactory.getPlatformMBeanServer();
    TreeSet<String> refused = new TreeSet<>();
    for (ObjectName name : server.queryNames(new ObjectName("java.*:*"), null)) {
      for (MBeanAttributeInfo attribute : server.getMBeanInfo(name).getAttributes()) {
        try {
          server.getAttribute(name, attribute.getName());
        } catch (RuntimeMBeanException failure) {
          refused.add(attribute.getName() + " " + failure.getCause().getClass().getSimpleName());
        }
      }
    }
    System.out.println(refused);
  }

  public static void main(String[] arguments) throws Exception {
    usage();
    collectionNotices();
    everyAttribute();
    RuntimeMXBean runtime = ManagementFactory.getRuntimeMXBean();
    System.out.println(runtime.getInputArguments().containsAll(List.of("-Xmx64m", "-Dgiven=yes")) + " "
        + (runtime.getPid() == ProcessHandle.current().pid()) + " " + runtime.getManagementSpecVersion() + " "
        + (runtime.getUptime() > 0 && runtime.getStartTime() < System.currentTimeMillis()));
    ClassLoadingMXBean classes = ManagementFactory.getClassLoadingMXBean();
    System.out.println(classes.getLoadedClassCount() > 400 && !classes.isVerbose());
    classes.setVerbose(true);
    boolean wasVerbose = classes.isVerbose();
    classes.setVerbose(false);
    System.out.println(wasVerbose + " " + classes.isVerbose());
    HotSpotDiagnosticMXBean diagnostics = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
    System.out.println(diagnostics.getVMOption("MaxHeapSize").getValue());
    try {
      diagnostics.getVMOption("Absent");
    } catch (IllegalArgumentException refused) {
      System.out.println(refused);
    }
  }
}

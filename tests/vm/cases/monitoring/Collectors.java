// Every collection is counted, timed and announced once, by the bean of its generation.
// options: -Xms128m -Xmx128m -Xmn16m
// fermata:
// fermata: -XX:-ExplicitGCInvokesConcurrent
import com.sun.management.*;
import java.lang.management.ManagementFactory;
import java.util.*;
import java.util.concurrent.*;
import javax.management.NotificationEmitter;
import javax.management.openmbean.CompositeData;

public class Collectors {
  static final int LARGE = 30 << 20;
  static Object kept;

  static class Follower {
    final GarbageCollectorMXBean bean;
    final BlockingQueue<GarbageCollectionNotificationInfo> notices = new LinkedBlockingQueue<>();

    Follower(String name) {
      bean = ManagementFactory.getPlatformMXBeans(GarbageCollectorMXBean.class).stream()
          .filter(each -> each.getName().equals(name)).findAny().get();
      ((NotificationEmitter) bean).addNotificationListener((notice, unused) ->
          notices.add(GarbageCollectionNotificationInfo.from((CompositeData) notice.getUserData())), null, null);
    }

    GcInfo next() throws InterruptedException {
      GarbageCollectionNotificationInfo notice = notices.take();
      GcInfo info = notice.getGcInfo();
      System.out.println(notice.getGcName() + " #" + info.getId() + ", " + notice.getGcAction() + ", "
          + notice.getGcCause() + ", " + (0 < info.getStartTime() && info.getStartTime() <= info.getEndTime()));
      return info;
    }
  }

  static long freed(GcInfo info, String pool) {
    return info.getMemoryUsageBeforeGc().get(pool).getUsed() - info.getMemoryUsageAfterGc().get(pool).getUsed();
  }

  public static void main(String[] arguments) throws Exception {
    Follower young = new Follower("Copy"), old = new Follower("MarkSweepCompact");
    System.out.println(old.bean.getCollectionCount() + " " + old.bean.getLastGcInfo());
    while (young.bean.getCollectionCount() < 2) kept = new byte[1000];
    for (int i = 0; i < 2; i++) System.out.println("eden emptied " + (freed(young.next(), "Eden Space") > 8 << 20));

    kept = new byte[LARGE];
    System.gc();
    GcInfo first = old.next();
    kept = null;
    System.gc();
    GcInfo second = old.next(), last = old.bean.getLastGcInfo();
    System.out.println("array freed " + (freed(second, "Tenured Gen") > LARGE / 2) + ", in order "
        + (first.getEndTime() <= second.getStartTime()));
    System.out.println(old.bean.getCollectionCount() + " " + last.getId() + " " + (last.getEndTime() == second.getEndTime())
        + " " + (freed(last, "Tenured Gen") == freed(second, "Tenured Gen")));
    // Each figure is rounded to a millisecond.
    System.out.println("times add up "
        + (Math.abs(old.bean.getCollectionTime() - first.getDuration() - second.getDuration()) <= 2));
    System.out.println(last.getMemoryUsageAfterGc().get("Metaspace").getUsed() > 0);
  }
}

// Queues the notifications of the memory bean.
import java.lang.management.*;
import java.util.concurrent.*;
import javax.management.*;
import javax.management.openmbean.CompositeData;

final class Alarms {
  final BlockingQueue<Notification> queue = new LinkedBlockingQueue<>();

  Alarms() {
    ((NotificationEmitter) ManagementFactory.getMemoryMXBean())
        .addNotificationListener((notice, unused) -> queue.add(notice), null, null);
  }

  static MemoryPoolMXBean pool(String name) {
    return ManagementFactory.getMemoryPoolMXBeans().stream().filter(pool -> pool.getName().equals(name)).findAny().get();
  }

  void printNext(long threshold) throws InterruptedException {
    Notification notice = queue.take();
    MemoryNotificationInfo info = MemoryNotificationInfo.from((CompositeData) notice.getUserData());
    System.out.println(notice.getType() + " " + info.getPoolName() + " #" + info.getCount() + " "
        + (info.getUsage().getUsed() >= threshold));
  }
}

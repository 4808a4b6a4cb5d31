package 单例;

import java.util.concurrent.atomic.AtomicInteger;

public final class 双重检查 {
  public static final AtomicInteger 构造次数 = new AtomicInteger();
  private static volatile 双重检查 实例;
  public int[] 内容;

  // The other threads are moved about while they wait for the lock.
  private 双重检查() {
    构造次数.incrementAndGet();
    System.gc();
    内容 = new int[] {42};
  }

  public static 双重检查 获取() {
    if (实例 == null) {
      synchronized (双重检查.class) {
        if (实例 == null) 实例 = new 双重检查();
      }
    }
    return 实例;
  }

  public static void 重置() {
    实例 = null;
    构造次数.set(0);
  }
}

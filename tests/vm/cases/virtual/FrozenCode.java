// What frozen frames run stays loaded and valid until they are thawed or dropped.
// since: 21
// options: --add-opens=java.base/java.lang=ALL-UNNAMED -Djdk.trackAllThreads=false
// fermata:
// fermata: -XX:CompileThreshold=2 -Xbatch
import java.lang.ref.WeakReference;
import java.util.concurrent.locks.LockSupport;

public class FrozenCode {
  static final Schedulers.Manual scheduler = new Schedulers.Manual();

  static class Shape {
    int corners() {
      return 0;
    }
  }

  static class Square extends Shape {
    @Override
    int corners() {
      return 4;
    }
  }

  static Shape shape = new Shape();

  // Compiled while Shape has no subclass.
  static int cornersAfterYield() {
    Thread.yield();
    return shape.corners();
  }

  static void invalidated() throws Exception {
    int[] corners = new int[1];
    Thread thread = scheduler.start(() -> {
      for (int round = 0; round < 20; round++) corners[0] = cornersAfterYield();
    });
    for (int turn = 0; turn < 20; turn++) scheduler.step();
    shape = (Shape) Class.forName("FrozenCode$Square").getDeclaredConstructor().newInstance();
    // Each of these would free the invalid code if it counted as unused.
    System.gc();
    Class.forName("FrozenCode$Overriding");
    System.gc();
    scheduler.step();
    System.out.println("corners: " + corners[0] + ", alive: " + thread.isAlive());
  }

  static class Overriding extends Square {
    @Override
    int corners() {
      return 5;
    }
  }

  // Only its frame refers to it while it is parked.
  public static class Plugin {
    public static void run() {
      LockSupport.park();
    }
  }

  static WeakReference<Class<?>> plugin;

  static Thread startInPlugin() throws Exception {
    byte[] bytes = FrozenCode.class.getResourceAsStream("FrozenCode$Plugin.class").readAllBytes();
    var loader = new ClassLoader(null) {
      final Class<?> type = defineClass(null, bytes, 0, bytes.length);
    };
    plugin = new WeakReference<>(loader.type);
    java.lang.reflect.Method[] run = {loader.type.getMethod("run")};
    Thread thread = scheduler.start(() -> {
      for (int round = 0; round < 10; round++) run[0].invoke(null);
    });
    for (int round = 0; round < 9; round++) {
      scheduler.step();
      LockSupport.unpark(thread);
    }
    scheduler.step();
    run[0] = null;
    return thread;
  }

  static boolean isUnloaded() {
    for (int collections = 0; collections < 3; collections++) System.gc();
    return plugin.get() == null;
  }

  public static void main(String[] arguments) throws Exception {
    invalidated();
    Thread thread = startInPlugin();
    System.out.println("unloaded while parked: " + isUnloaded());
    LockSupport.unpark(thread);
    scheduler.step();
    System.out.println("unloaded at the end: " + isUnloaded());
    startInPlugin();
    System.out.println("unloaded with its dropped thread: " + isUnloaded());
  }
}

// The Java side of embedder.c.
public class Embedded {
  static void greet() {
    Thread thread = Thread.currentThread();
    System.out.println(thread.getName() + " in " + thread.getThreadGroup().getName() + ", daemon "
        + thread.isDaemon() + ", " + System.getProperty("greeting"));
  }

  static void fail() {
    throw new IllegalStateException("left pending");
  }

  // DestroyJavaVM must wait for this thread, which outlives the main one, and then run the hook.
  static void outliveMain() {
    System.out.println("running on " + System.getProperty("java.vm.name"));
    Thread main = Thread.currentThread();
    Thread.setDefaultUncaughtExceptionHandler((thread, thrown) -> System.out.println("uncaught " + thrown));
    Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("shutdown hook")));
    new Thread(() -> {
      try {
        main.join();
      } catch (InterruptedException impossible) {
        throw new AssertionError(impossible);
      }
      System.out.println("main has detached");
    }, "waiter").start();
  }
}

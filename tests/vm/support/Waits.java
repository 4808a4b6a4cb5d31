import java.util.function.BooleanSupplier;

// Brings threads into known states.
final class Waits {
  interface Task {
    void run() throws Exception;
  }

  // A failure ends the process, or the test would pass without that thread.
  static Thread start(String name, Task task) {
    Thread thread = new Thread(() -> {
      try {
        task.run();
      } catch (ThreadDeath death) {
        throw death;
      } catch (Throwable failure) {
        failure.printStackTrace();
        Runtime.getRuntime().halt(1);
      }
    }, name);
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  // The timeout only reports a hang.
  static void join(Thread... threads) throws InterruptedException {
    for (Thread thread : threads) {
      thread.join(60_000);
      Checks.check(!thread.isAlive(), "this thread hangs: " + thread.getName());
    }
  }

  static void until(BooleanSupplier condition) {
    while (!condition.getAsBoolean()) Thread.yield();
  }

  static void until(Thread thread, Thread.State state) {
    while (thread.getState() != state) Thread.yield();
  }

  // A state alone could be that of a passing wait, such as for a class loader's lock. The method's
  // name may go on, since later releases have wait0 for wait.
  static Thread until(Thread thread, Thread.State state, String method) {
    until(() -> {
      StackTraceElement[] stack = thread.getStackTrace();
      return stack.length > 0 && stack[0].getMethodName().startsWith(method) && thread.getState() == state;
    });
    return thread;
  }
}

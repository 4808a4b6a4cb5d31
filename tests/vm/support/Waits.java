import java.util.function.BooleanSupplier;

// Brings threads into known states.
final class Waits {
  interface Task {
    void run() throws Exception;
  }

  static Thread start(String name, Task task) {
    Thread thread = new Thread(() -> {
      try {
        task.run();
      } catch (Exception failure) {
        throw new AssertionError(failure);
      }
    }, name);
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  static void until(BooleanSupplier condition) {
    while (!condition.getAsBoolean()) Thread.yield();
  }

  // A state alone could be that of a passing wait, such as for a class loader's lock.
  static Thread until(Thread thread, Thread.State state, String method) {
    until(() -> {
      StackTraceElement[] stack = thread.getStackTrace();
      return stack.length > 0 && stack[0].getMethodName().equals(method) && thread.getState() == state;
    });
    return thread;
  }
}

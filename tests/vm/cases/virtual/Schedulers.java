// Virtual threads on a test's own scheduler. Needs --add-opens=java.base/java.lang=ALL-UNNAMED.
// since: 21
import java.lang.reflect.Constructor;
import java.util.concurrent.*;

final class Schedulers {
  // A failure ends the process, or the test would pass without that thread.
  static Thread start(Executor scheduler, Waits.Task task) {
    Thread.Builder builder;
    try {
      Constructor<?> constructor =
          Class.forName("java.lang.ThreadBuilders$VirtualThreadBuilder").getDeclaredConstructor(Executor.class);
      constructor.setAccessible(true);
      builder = (Thread.Builder) constructor.newInstance(scheduler);
    } catch (ReflectiveOperationException failure) {
      throw new AssertionError(failure);
    }
    return builder.start(() -> {
      try {
        task.run();
      } catch (Throwable failure) {
        failure.printStackTrace();
        Runtime.getRuntime().halt(1);
      }
    });
  }

  // Runs a virtual thread only when told to, so that a test decides the interleaving.
  static final class Manual implements Executor {
    private final BlockingQueue<Runnable> ready = new LinkedBlockingQueue<>();

    @Override
    public void execute(Runnable turn) {
      ready.add(turn);
    }

    Thread start(Waits.Task task) {
      return Schedulers.start(this, task);
    }

    int readyCount() {
      return ready.size();
    }

    // The timeout only reports a hang.
    Runnable take() throws InterruptedException {
      Runnable turn = ready.poll(60, TimeUnit.SECONDS);
      Checks.check(turn != null, "no virtual thread has become ready");
      return turn;
    }

    // Gives the next thread a turn on a new carrier, and returns once it has unmounted.
    void step() throws InterruptedException {
      Waits.join(Waits.start("carrier", take()::run));
    }
  }
}

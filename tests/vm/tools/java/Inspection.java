import java.util.concurrent.CountDownLatch;

/** Has the native agent print events, and what it finds out about a class and a thread. */
public class Inspection {
  static class Watched<T> implements Runnable {
    static volatile long spins;
    static volatile boolean isDone;

    public void run() {
      while (!isDone) spins++;
    }
  }

  static native void describeClass(Class<?> type);

  static native void describeThread(Thread thread);

  static native void suspend(Thread thread, boolean isOn);

  static native void useRawMonitor();

  static void await(CountDownLatch latch) throws InterruptedException {
    latch.await();
  }

  public static void main(String[] arguments) throws Exception {
    Checks.checkVm();
    Thread spinner = new Thread(new Watched<String>(), "watched spinner");
    describeClass(Watched.class);
    describeClass(int[].class);
    suspend(spinner, true);
    spinner.start();
    while (Watched.spins == 0) Thread.yield();
    suspend(spinner, true);
    suspend(spinner, true);
    long spins = Watched.spins;
    System.gc();
    Watched.isDone = true;
    spinner.join(50);
    System.out.println("stood still: " + (spinner.isAlive() && spins == Watched.spins));
    suspend(spinner, false);
    spinner.join();

    CountDownLatch latch = new CountDownLatch(1);
    Thread waiter = Waits.start("watched waiter", () -> await(latch));
    Waits.until(waiter, Thread.State.WAITING);
    describeThread(waiter);
    suspend(waiter, false);
    latch.countDown();
    waiter.join();
    describeThread(waiter);
    useRawMonitor();
  }
}

// The VM outlives a main method that fails, for as long as another thread is no daemon.
// status: 1
public class LastThread {
  public static void main(String[] arguments) {
    Thread main = Thread.currentThread();
    Waits.start("daemon", () -> { while (true) System.gc(); });
    Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
    new Thread(() -> Report.effect("main has ended", main::join)).start();
    throw new IllegalStateException();
  }
}

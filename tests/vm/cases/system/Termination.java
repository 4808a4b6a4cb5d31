// A signal ends the VM through its hooks, while daemons compute, allocate and wait in native code.
// status: 143
// fermata:
// fermata: -XX:+SafepointALot
import java.util.concurrent.*;
import sun.misc.Signal;

public class Termination {
  static volatile Object sink;

  public static void main(String[] arguments) throws Exception {
    BlockingQueue<Signal> received = new LinkedBlockingQueue<>();
    Signal.handle(new Signal("USR1"), received::add);
    Signal.raise(new Signal("USR1"));
    System.out.println(received.take());
    Report.value("reserved", () -> Signal.handle(new Signal("QUIT"), received::add));

    Waits.start("allocator", () -> { while (true) sink = new int[100]; });
    Waits.start("spinner", () -> { while (true) {} });
    Waits.start("reader", () -> java.nio.channels.Pipe.open().source().read(java.nio.ByteBuffer.allocate(1)));
    Runtime.getRuntime().addShutdownHook(new Thread(() -> {
      System.gc();
      Report.effect("late hook", () -> Runtime.getRuntime().addShutdownHook(new Thread()));
    }));
    Signal.raise(new Signal("TERM"));
    new CountDownLatch(1).await();
  }
}

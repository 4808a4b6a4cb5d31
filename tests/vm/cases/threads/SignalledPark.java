// A signal that the process handles does not end a park.
import java.util.concurrent.locks.LockSupport;

public class SignalledPark {
  static volatile boolean isOver;
  static int returns;

  static native void becomeTarget();
  static native void signalTarget();
  static native int arrivals();

  public static void main(String[] arguments) throws Exception {
    System.loadLibrary("SignalledPark");
    Thread thread = Waits.start("parked", () -> {
      becomeTarget();
      for (; !isOver; returns++) LockSupport.park();
    });
    for (int round = 0; round < 20; round++) {
      Waits.until(thread, Thread.State.WAITING, "park");
      int before = arrivals();
      signalTarget();
      Waits.until(() -> arrivals() > before);
    }
    isOver = true;
    LockSupport.unpark(thread);
    Waits.join(thread);
    System.out.println("returns: " + returns);
  }
}

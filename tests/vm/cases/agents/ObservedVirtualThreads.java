// What JVMTI tells of a virtual thread before it starts, while it is parked or mounted, and after its end.
// since: 21
// options: -agentlib:ObservedVirtualThreads
import java.util.concurrent.locks.LockSupport;

public class ObservedVirtualThreads {
  static native void describe(Thread thread);

  static native Thread current();

  static volatile boolean mayGo;

  static void inner() {
    while (!mayGo) LockSupport.park();
    describe(null);
    System.out.println("current: " + (current() == Thread.currentThread()));
  }

  static void outer() {
    inner();
  }

  public static void main(String[] arguments) throws Exception {
    Thread thread = Thread.ofVirtual().name("virtual").unstarted(ObservedVirtualThreads::outer);
    describe(thread);
    thread.start();
    Waits.until(thread, Thread.State.WAITING);
    describe(thread);
    mayGo = true;
    LockSupport.unpark(thread);
    thread.join();
    describe(thread);
  }
}

// As Marking, for objects that only a virtual thread's frames refer to while those go to the heap and back.
// since: 21
import static fermata.CollectorControl.*;

import java.lang.ref.Reference;
import java.util.concurrent.locks.LockSupport;

public class FrozenMarking {
  static volatile int step;

  // Keeps the carrier.
  static void spinAt(int arrival) {
    step = arrival;
    while (step == arrival) Thread.onSpinWait();
  }

  static void parkAt(int arrival) {
    step = arrival;
    while (step == arrival) LockSupport.park();
  }

  static void awaitParked(Thread thread, int arrival) {
    Waits.until(() -> step == arrival && thread.getState() == Thread.State.WAITING);
  }

  static void release(Thread thread) {
    step = 0;
    LockSupport.unpark(thread);
  }

  static void descend(int depth, Runnable atBottom) {
    if (depth > 0) descend(depth - 1, atBottom);
    else atBottom.run();
  }

  // The only reference is in a frame far from the top.
  static Thread startHolder(Runnable atBottom) {
    return Thread.startVirtualThread(() -> {
      Object object = Marking.watched(new Object());
      descend(200, atBottom);
      Marking.hide(object);
    });
  }

  public static void freezingPassesTheWatermark() throws Exception {
    Thread holder = startHolder(() -> {
      spinAt(1);
      parkAt(2);
    });
    Waits.until(() -> step == 1);
    Marking.beginWithAllOld();
    step = 0;
    awaitParked(holder, 2);
    Marking.finishAndExpectAlive();
    release(holder);
    holder.join();
  }

  public static void thawedBeforeTheMarkerComes() throws Exception {
    Thread holder = startHolder(() -> parkAt(1));
    awaitParked(holder, 1);
    Marking.beginWithAllOld();
    release(holder);
    holder.join();
    Marking.finishAndExpectAlive();
  }

  public static void leftFrozenByAMountedThread() throws Exception {
    Thread holder = startHolder(() -> {
      parkAt(1);
      spinAt(2);
    });
    awaitParked(holder, 1);
    release(holder);
    Waits.until(() -> step == 2);
    Marking.beginWithAllOld();
    Marking.finishAndExpectAlive();
    step = 0;
    holder.join();
  }

  static void holdWhileParked() {
    Object object = Marking.watched(new Object());
    parkAt(1);
    Reference.reachabilityFence(object);
  }

  // The chunk lives on for the older frames.
  public static void returnedFrameKeepsNothing() throws Exception {
    Thread holder = Thread.startVirtualThread(() -> descend(200, () -> {
      holdWhileParked();
      parkAt(2);
    }));
    awaitParked(holder, 1);
    release(holder);
    awaitParked(holder, 2);
    collectAll();
    Cases.check(Marking.watch.refersTo(null), "the object is dead");
    release(holder);
    holder.join();
  }

  public static void main(String[] arguments) throws Exception {
    Cases.run(FrozenMarking.class);
  }
}

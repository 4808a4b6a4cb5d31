// A suspended thread takes no monitor that it was waiting for, and keeps no wake-up from the next thread.
// HotSpot is no oracle here: it can leave the other waiters of a notifyAll asleep.
// until: 17
// fermata: -Xint
// fermata: -Xcomp -XX:CompileCommand=compileonly,Suspension::*
// fermata: -XX:+SafepointALot -XX:CollectEvery=500
// fermata: -XX:+UseBiasedLocking -XX:BiasedLockingStartupDelay=0
// fermata: -XX:SafepointPoll=global-page
import static java.lang.Thread.State.*;

import java.lang.management.*;
import java.util.function.Consumer;

@SuppressWarnings("removal")
public class Suspension {
  static volatile boolean isOver, isInitializing, mayFinishInitializing;
  int entries;

  static native void enterThroughJni(Object lock);

  synchronized native void enterNativeMethod();

  synchronized void enterMethod() { entries++; }

  void enterBlock() {
    synchronized (this) {
      entries++;
    }
  }

  static void entering(String label, Consumer<Suspension> enter) throws Exception {
    Suspension lock = new Suspension();
    for (int warm = 0; warm < 3; warm++) enter.accept(lock);
    Thread first, second;
    synchronized (lock) {
      Waits.until(first = Waits.start("first", () -> enter.accept(lock)), BLOCKED);
      Waits.until(second = Waits.start("second", () -> enter.accept(lock)), BLOCKED);
      first.suspend();
    }
    Waits.join(second, Waits.start("third", () -> enter.accept(lock)));
    finish(label, first);
  }

  static void finish(String label, Thread suspended) throws Exception {
    ThreadInfo info = ManagementFactory.getThreadMXBean().getThreadInfo(suspended.getId());
    System.out.println(label + ": suspended " + info.isSuspended());
    suspended.resume();
    Waits.join(suspended);
  }

  static Thread waiter(Object lock) {
    return Waits.until(Waits.start("waiter", () -> {
      synchronized (lock) {
        try {
          lock.wait();
        } catch (InterruptedException expected) {
          return;
        }
      }
    }), WAITING, "wait");
  }

  interface Step {
    void take(Object lock, Thread first);
  }

  static void reentering(String label, Step step) throws Exception {
    Object lock = new Object();
    Thread first = waiter(lock), second = waiter(lock), third = waiter(lock);
    synchronized (lock) {
      step.take(lock, first);
    }
    Waits.join(second, third);
    finish(label, first);
  }

  static class Slow {
    static {
      isInitializing = true;
      while (!mayFinishInitializing) Thread.yield();
    }
  }

  static void initializing() throws Exception {
    Waits.Task initialize = () -> Class.forName("Suspension$Slow");
    Thread initializer = Waits.start("initializer", initialize);
    Waits.until(() -> isInitializing);
    Thread first = Waits.until(Waits.start("first", initialize), RUNNABLE, "forName0");
    Thread second = Waits.until(Waits.start("second", initialize), RUNNABLE, "forName0");
    first.suspend();
    mayFinishInitializing = true;
    Waits.join(initializer, second);
    finish("class initialization", first);
  }

  // A thread that is suspended while it says BLOCKED has not got the monitor.
  static void contending() throws Exception {
    isOver = false;
    Suspension lock = new Suspension();
    Waits.Task contend = () -> {
      while (!isOver) {
        synchronized (lock) {
          Thread.yield();
        }
      }
    };
    Thread first = Waits.start("first", contend), second = Waits.start("second", contend);
    for (int round = 0; round < 100; round++) {
      first.suspend();
      if (first.getState() == BLOCKED) {
        second.suspend();
        boolean isFree = second.getState() == BLOCKED;
        if (isFree) Waits.join(Waits.start("third", lock::enterBlock));
        second.resume();
      }
      first.resume();
      Thread.yield();
    }
    isOver = true;
    Waits.join(first, second);
  }

  static void eachOther() throws Exception {
    Thread[] pair = new Thread[2];
    for (int index : new int[] {0, 1}) {
      pair[index] = new Thread(() -> {
        for (int round = 0; round < 200; round++) pair[1 - index].suspend();
      });
    }
    for (Thread thread : pair) thread.start();
    while (pair[0].isAlive() || pair[1].isAlive()) {
      for (Thread thread : pair) thread.resume();
      Thread.yield();
    }
  }

  // Thread.stop ends the first waiter whatever it is told, so a notification must go past it.
  static void stopping() throws Exception {
    for (int round = 0; round < 20; round++) {
      Object lock = new Object();
      Thread first = waiter(lock), second = waiter(lock);
      synchronized (lock) {
        first.stop();
        lock.notify();
      }
      Waits.join(first, second);
    }
  }

  public static void main(String[] arguments) throws Exception {
    System.loadLibrary("Suspension");
    entering("block", Suspension::enterBlock);
    entering("method", Suspension::enterMethod);
    entering("native method", Suspension::enterNativeMethod);
    entering("JNI", Suspension::enterThroughJni);
    reentering("before notifyAll", (lock, first) -> {
      first.suspend();
      lock.notifyAll();
    });
    reentering("after notifyAll", (lock, first) -> {
      lock.notifyAll();
      first.suspend();
    });
    reentering("interrupted while suspended", (lock, first) -> {
      first.suspend();
      first.interrupt();
      lock.notify();
      lock.notify();
    });
    reentering("suspended after an interrupt", (lock, first) -> {
      first.interrupt();
      Waits.until(first, BLOCKED);
      first.suspend();
      lock.notifyAll();
    });
    initializing();
    contending();
    eachOther();
    stopping();
  }
}

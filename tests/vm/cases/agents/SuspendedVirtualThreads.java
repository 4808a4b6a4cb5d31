// An agent that asks for virtual threads late hears of their starts and ends, steps one, and suspends them.
// since: 21
// options: -agentlib:SuspendedVirtualThreads -Djdk.virtualThreadScheduler.parallelism=6
// fermata: -Xint
// fermata: -XX:CompileThreshold=2 -Xbatch
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicLong;

public class SuspendedVirtualThreads {
  static native void watch();

  static native int change(Thread thread, boolean suspends);

  static native int changeAllBut(Thread thread, boolean suspends);

  static native boolean isSuspended(Thread thread);

  static native void step(Thread thread);

  static native boolean hasStepped();

  static final Queue<String> events = new ConcurrentLinkedQueue<>();

  static void started(Thread thread) {
    events.add("start of " + thread.getName() + " " + (thread == Thread.currentThread()));
  }

  static void ending(Thread thread) {
    events.add("end of " + thread.getName());
  }

  static Thread start(String name, Runnable task) {
    return Thread.ofVirtual().name(name).start(task);
  }

  static void startsAndEnds() throws Exception {
    for (int round = 0; round < 50; round++) start("unseen", Thread::yield).join();
    Semaphore gate = new Semaphore(0);
    Thread early = start("early", gate::acquireUninterruptibly);
    Waits.until(early, Thread.State.WAITING);
    watch();
    start("late", () -> {}).join();
    gate.release();
    early.join();
    System.out.println(events);
  }

  static void stepped() {}

  static void steps() throws Exception {
    for (boolean isChosen : new boolean[] {true, false}) {
      Semaphore gate = new Semaphore(0);
      Thread thread = start("stepper", () -> {
        gate.acquireUninterruptibly();
        stepped();
        System.out.println("chosen " + isChosen + ", has stepped " + hasStepped());
      });
      Waits.until(thread, Thread.State.WAITING);
      if (isChosen) step(thread);
      gate.release();
      thread.join();
    }
  }

  static volatile boolean isOver;

  record Worker(Thread thread, AtomicLong rounds) {
    static Worker of(Runnable step) {
      AtomicLong rounds = new AtomicLong();
      Worker worker = new Worker(start("worker", () -> {
        for (; !isOver; rounds.incrementAndGet()) step.run();
      }), rounds);
      worker.awaitProgress();
      return worker;
    }

    void awaitProgress() {
      long before = rounds.get();
      Waits.until(() -> rounds.get() > before + 20);
    }
  }

  static void suspensions() throws Exception {
    Worker spinner = Worker.of(Thread::onSpinWait), yielder = Worker.of(Thread::yield), clock = Worker.of(Thread::yield);
    int wrong = 0;
    for (int round = 0; round < 20; round++) {
      Worker target = round % 2 == 0 ? spinner : yielder;
      boolean isAlone = round % 4 < 2;
      wrong += isAlone ? change(target.thread, true) : changeAllBut(clock.thread, true);
      long rounds = target.rounds.get();
      clock.awaitProgress();
      if (target.rounds.get() != rounds || !isSuspended(target.thread) || isSuspended(clock.thread)) wrong++;
      wrong += isAlone ? change(target.thread, false) : changeAllBut(null, false);
      target.awaitProgress();
    }
    System.out.println("wrong: " + wrong);
    System.out.println(List.of(change(spinner.thread, true), change(spinner.thread, true), change(spinner.thread, false),
        change(spinner.thread, false), changeAllBut(Thread.currentThread(), true)));
    isOver = true;
    for (Worker each : List.of(spinner, yielder, clock)) each.thread.join();
    System.out.println("once ended: " + change(spinner.thread, true));
  }

  static void suspendedBeforeRunning() throws Exception {
    changeAllBut(null, true);
    Thread fresh = start("fresh", () -> change(null, true));
    System.out.println("a new thread is suspended: " + isSuspended(fresh));
    changeAllBut(null, false);
    Waits.until(() -> isSuspended(fresh));
    System.out.println("after it has suspended itself: " + change(fresh, false));
    fresh.join();
  }

  public static void main(String[] arguments) throws Exception {
    startsAndEnds();
    steps();
    suspensions();
    suspendedBeforeRunning();
  }
}

// fermata:
// fermata: -XX:+SafepointALot -XX:CollectEvery=500
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;

public class Waiting {
  static final Object lock = new Object();
  static int turn, count;

  static void interrupt(Thread.State state, String method, Report.Statement wait) throws Exception {
    Thread thread = Waits.start(method, () -> {
      Report.effect(method, wait);
      System.out.println("  flag " + Thread.interrupted());
    });
    Waits.until(thread, state, method).interrupt();
    thread.join();
  }

  static void takeTurns(int self) throws InterruptedException {
    for (int round = 0; round < 500; round++) {
      synchronized (lock) {
        while (turn != self) lock.wait();
        turn = (turn + 1) % 4;
        count++;
        lock.notifyAll();
      }
    }
  }

  static int nest(int depth) throws InterruptedException {
    synchronized (lock) {
      if (depth == 0) lock.wait(1);
      return depth == 0 ? 0 : 1 + nest(depth - 1);
    }
  }

  public static void main(String[] arguments) throws Exception {
    interrupt(Thread.State.TIMED_WAITING, "sleep", () -> Thread.sleep(Long.MAX_VALUE));
    interrupt(Thread.State.WAITING, "park", () -> {
      while (!Thread.currentThread().isInterrupted()) LockSupport.park();
    });
    interrupt(Thread.State.WAITING, "wait", () -> {
      synchronized (lock) {
        while (true) lock.wait();
      }
    });
    Report.effect("unowned wait", lock::wait);
    Report.effect("unowned notify", lock::notify);
    Report.effect("negative sleep", () -> Thread.sleep(-1));
    Report.value("recursion", () -> nest(600) + " " + Thread.holdsLock(lock));
    List<Thread> players = new ArrayList<>();
    for (int self : new int[] {0, 1, 2, 3}) players.add(Waits.start("player", () -> takeTurns(self)));
    for (Thread player : players) player.join();
    System.out.println(count + " " + players.get(0).getState() + " " + players.get(0).getStackTrace().length);
    Report.effect("restart", players.get(0)::start);
    Thread failing = new Thread(() -> { throw new IllegalStateException("uncaught"); });
    failing.setUncaughtExceptionHandler((thread, thrown) -> System.out.println(thrown));
    failing.start();
    failing.join();
  }
}

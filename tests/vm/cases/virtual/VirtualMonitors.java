// Monitors that belong to virtual threads, which unmount while they hold, enter or wait on one.
// since: 25
// options: --add-opens=java.base/java.lang=ALL-UNNAMED
// fermata:
// fermata: -XX:CompileThreshold=2 -Xbatch
// fermata: -XX:CompileThreshold=2 -Xbatch -XX:+DeoptimizeALot -XX:+SafepointALot -XX:CollectEvery=200
import static java.lang.Thread.State.*;

import java.util.*;
import java.util.concurrent.locks.LockSupport;

public class VirtualMonitors {
  static final Schedulers.Manual scheduler = new Schedulers.Manual();
  static final List<String> log = Collections.synchronizedList(new ArrayList<>());

  static final class Account {
    long balance;

    synchronized double add(long amount, double rate, String note) {
      balance += amount;
      log.add(note + " " + balance);
      return rate * balance;
    }
  }

  static void note(String label, Thread thread) {
    StackTraceElement[] trace = thread.getStackTrace();
    log.add(label + " " + thread.getState() + (trace.length > 0 ? " in " + trace[0].getMethodName() : ""));
  }

  static void ownerUnmounts() throws Exception {
    Account account = new Account();
    Thread owner = scheduler.start(() -> {
      synchronized (account) {
        synchronized (account) {
          LockSupport.park();
        }
        log.add("owner still holds " + Thread.holdsLock(account));
      }
    });
    Runnable ownersTurn = scheduler.take();
    Thread entrant = scheduler.start(() -> {
      log.add("entrant holds " + Thread.holdsLock(account));
      log.add("result " + account.add(1L << 40, 0.5, "entrant"));
    });
    Runnable entrantsTurn = scheduler.take();
    // Both on one carrier, whose lock id neither may keep.
    Waits.join(Waits.start("carrier", () -> {
      ownersTurn.run();
      log.add("carrier holds " + Thread.holdsLock(account));
      entrantsTurn.run();
    }));
    note("entrant", entrant);
    LockSupport.unpark(owner);
    scheduler.step();
    scheduler.step();
    note("entrant", entrant);
  }

  static void summonedInVain() throws Exception {
    Account account = new Account();
    Thread entrant;
    synchronized (account) {
      entrant = scheduler.start(() -> {
        long before = account.balance;
        synchronized (account) {
          log.add("entered after " + before);
        }
      });
      scheduler.step();
    }
    Runnable turn = scheduler.take();
    synchronized (account) {
      Waits.join(Waits.start("carrier", turn::run));
      note("overtaken", entrant);
    }
    scheduler.step();
  }

  // The virtual thread gets no carrier until the platform thread is through.
  static void bothKindsBlock() throws Exception {
    Account account = new Account();
    Thread platform;
    int before = log.size();
    synchronized (account) {
      for (int count = 0; count < 3; count++) {
        scheduler.start(() -> account.add(1, 0, "virtual"));
        scheduler.step();
      }
      platform = Waits.start("platform", () -> account.add(10, 0, "platform"));
      Waits.until(platform, BLOCKED, "add");
    }
    // HotSpot may choose a virtual thread alone to go next.
    if (System.getProperty("java.vm.name").startsWith("Fermata")) Waits.join(platform);
    for (int count = 0; count < 3; count++) scheduler.step();
    Waits.join(platform);
    log.subList(before, log.size()).clear();
    log.add("balance " + account.balance);
  }

  static Thread waiter(Object lock, Object other, long timeout) throws Exception {
    Thread thread = scheduler.start(() -> {
      synchronized (other) {
        synchronized (lock) {
          synchronized (lock) {
            try {
              lock.wait(timeout);
              log.add("woken, interrupted " + Thread.interrupted());
            } catch (InterruptedException expected) {
              log.add("thrown in " + expected.getStackTrace()[0].getMethodName() + ", " + Thread.interrupted());
            }
          }
          log.add("holds " + Thread.holdsLock(lock) + " " + Thread.holdsLock(other));
        }
      }
    });
    scheduler.step();
    return thread;
  }

  static void waiting() throws Exception {
    Object lock = new Object();
    Thread notified = waiter(lock, lock, 0);
    note("waiter", notified);
    synchronized (lock) {
      lock.notify();
      note("notified", notified);
      notified.interrupt();
    }
    scheduler.step();

    Thread interrupted = waiter(lock, new Object(), 1_000_000);
    note("timed waiter", interrupted);
    synchronized (lock) {
      interrupted.interrupt();
      scheduler.step();
      note("interrupted", interrupted);
    }
    scheduler.step();

    waiter(lock, lock, 1);
    scheduler.step();
  }

  // A waiter that has been interrupted and mounted again takes no notification from the next.
  static void notificationIsNotLost() throws Exception {
    Object lock = new Object();
    Thread first = waiter(lock, lock, 0), second = waiter(lock, lock, 0);
    int before = log.size();
    synchronized (lock) {
      first.interrupt();
      scheduler.step();
      lock.notify();
    }
    while (first.isAlive() || second.isAlive()) scheduler.step();
    Collections.sort(log.subList(before, log.size()));
  }

  public static void main(String[] arguments) throws Exception {
    // The later rounds run compiled code.
    List<String> expected = null;
    for (int round = 0; round < 8; round++) {
      ownerUnmounts();
      summonedInVain();
      bothKindsBlock();
      waiting();
      notificationIsNotLost();
      if (!log.equals(expected)) log.forEach(System.out::println);
      expected = List.copyOf(log);
      log.clear();
    }
  }
}

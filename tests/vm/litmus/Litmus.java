import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/**
 * Litmus TRIALS [PREFIX]: runs the tests, and prints how often each showed its weak outcome.
 *
 * <p>Each actor has a thread. The threads meet before each batch of fresh trials and then sweep it together, so that
 * they keep racing for the same ones. A test with more actors than processors gets a hundredth of the trials.
 */
public class Litmus {
  static final int BATCH = 256, SPINS_BEFORE_YIELDING = 2000;
  static final int PROCESSORS = Runtime.getRuntime().availableProcessors();
  /** A control runs on until it has shown its outcome, since a busy machine may seldom run both threads at once. */
  static final long MOST_TRIALS_OF_A_CONTROL = 200_000_000;

  final Tests.Test test;
  final long wanted;
  final AtomicLong arrivals = new AtomicLong();
  // The first actor writes these between two meetings.
  Trial[] batch = new Trial[0];
  long trials, weak;

  Litmus(Tests.Test test, long wanted) {
    this.test = test;
    this.wanted = test.actors().size() > PROCESSORS ? wanted / 100 : wanted;
  }

  void meet() {
    int parties = test.actors().size();
    long goal = (arrivals.getAndIncrement() / parties + 1) * parties;
    for (int spins = parties > PROCESSORS ? 0 : SPINS_BEFORE_YIELDING; arrivals.get() < goal; spins--) {
      if (spins <= 0) Thread.yield();
    }
  }

  void judgeAndRenew() {
    for (Trial trial : batch) weak += test.isWeak().test(trial) ? 1 : 0;
    trials += batch.length;
    boolean goesOn = trials < wanted || (test.isControl() && weak == 0 && trials < MOST_TRIALS_OF_A_CONTROL);
    batch = new Trial[goesOn ? BATCH : 0];
    for (int index = 0; index < batch.length; index++) batch[index] = new Trial();
  }

  void act(int number) {
    Consumer<Trial> actor = test.actors().get(number);
    for (;;) {
      if (number == 0) judgeAndRenew();
      meet();
      Trial[] current = batch;
      if (current.length == 0) return;
      meet();  // The first meeting's last arrival has a head start, which a second one evens out.
      for (Trial trial : current) actor.accept(trial);
      meet();
    }
  }

  boolean passes() throws InterruptedException {
    List<Thread> threads = new ArrayList<>();
    for (int number = 0; number < test.actors().size(); number++) {
      int own = number;
      threads.add(new Thread(() -> act(own)));
    }
    threads.forEach(Thread::start);
    for (Thread thread : threads) thread.join();
    boolean passes = test.isControl() == (weak != 0);
    System.out.printf("%-28s %,13d trials %,11d weak  %s%n", test.name(), trials, weak,
        passes ? "ok" : test.isControl() ? "NEVER SEEN" : "FORBIDDEN");
    return passes;
  }

  public static void main(String[] arguments) throws InterruptedException {
    Checks.checkVm();
    Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
      failure.printStackTrace();
      Runtime.getRuntime().halt(2);
    });
    boolean allPass = true;
    for (Tests.Test test : Tests.all) {
      if (test.name().startsWith(arguments.length > 1 ? arguments[1] : ""))
        allPass &= new Litmus(test, Long.parseLong(arguments[0])).passes();
    }
    System.exit(allPass ? 0 : 1);
  }
}

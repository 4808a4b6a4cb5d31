// A virtual thread that is unmounted during a redefinition finishes its frames in the old code. The definitions
// that no frozen frame needs are freed.
// since: 21
// options: -agentlib:Jvmti
// fermata: -Xint
// fermata: -XX:CompileThreshold=2 -Xbatch
import java.nio.charset.StandardCharsets;
import java.util.concurrent.*;

public class RedefinedWhileFrozen {
  static class Subject {
    static String run(Semaphore gate) {
      Object local = new StringBuilder("version A");
      gate.acquireUninterruptibly();
      return local + " ends as version A, and calls " + current();
    }

    static String current() {
      return "version A";
    }
  }

  static Future<String> startInSubject(Semaphore gate) {
    FutureTask<String> task = new FutureTask<>(() -> {
      for (int round = 0; round < 20; round++) Subject.run(new Semaphore(1));
      return Subject.run(gate);
    });
    Thread thread = Thread.startVirtualThread(task);
    Waits.until(() -> gate.hasQueuedThreads() && thread.getState() == Thread.State.WAITING);
    return task;
  }

  public static void main(String[] arguments) throws Exception {
    String file = new String(Subject.class.getResourceAsStream("RedefinedWhileFrozen$Subject.class").readAllBytes(),
        StandardCharsets.ISO_8859_1);
    Semaphore[] gates = {new Semaphore(0), new Semaphore(0), new Semaphore(0)};
    Future<?>[] results = new Future<?>[gates.length];
    for (int index = 0; index < gates.length; index++) {
      results[index] = startInSubject(gates[index]);
      Jvmti.replace(Subject.class,
          file.replace("version A", "version " + (char) ('B' + index)).getBytes(StandardCharsets.ISO_8859_1));
      System.gc();
    }
    long before = 0;
    for (int round = 0; round < 1_200; round++) {
      Jvmti.replace(Subject.class, file.getBytes(StandardCharsets.ISO_8859_1));
      if (round == 200) before = Jvmti.allocatedByMalloc();
    }
    // HotSpot frees them at a time of its own choosing.
    boolean isFlat = Jvmti.allocatedByMalloc() - before < 256 << 10;
    if (!isFlat && System.getProperty("java.vm.name").startsWith("Fermata")) System.out.println("a leak");
    for (int index = 0; index < gates.length; index++) {
      gates[index].release();
      System.out.println(results[index].get());
    }
  }
}

// since: 21
// labels: slow
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import jdk.jfr.Event;
import jdk.jfr.Name;
import jdk.jfr.consumer.RecordedEvent;

/**
 * Virtual threads share their carriers' writers, and each event must still name the thread that committed it. On JDK 25
 * the check of waits that were spent unmounted fails on HotSpot, so that release has a file of its own.
 */
public class VirtualThreadEvents {
  @Name("test.Step")
  static class Step extends Event {
    long committer;
    String text = "long enough for the pool of strings";
  }

  static class Pinning {
    static {
      LockSupport.parkNanos(1_000_000);
    }
  }

  static void steps() {
    for (int round = 0; round < 20; round++) {
      Step step = new Step();
      step.begin();
      Thread.yield();
      step.committer = Thread.currentThread().threadId();
      step.commit();
    }
  }

  static class Lock {}

  static void enterAndWait(Lock lock) {
    synchronized (lock) {
      try {
        lock.wait(2);
      } catch (InterruptedException unexpected) {
        throw new AssertionError(unexpected);
      }
    }
  }

  static Thread startContender() {
    Lock lock = new Lock();
    synchronized (lock) {
      Thread thread = Thread.ofVirtual().name("contender").start(() -> enterAndWait(lock));
      while (thread.getState() != Thread.State.BLOCKED) Thread.yield();
      return thread;
    }
  }

  public static void main(String[] arguments) throws Exception {
    Recorded recorded = Recorded.during(recording -> {
      recording.enable("jdk.VirtualThreadStart");
      for (String name : List.of("jdk.JavaMonitorEnter", "jdk.JavaMonitorWait")) recording.enable(name).withStackTrace();
      recording.enable("jdk.VirtualThreadPinned").withoutThreshold().withStackTrace();
    }, () -> {
      List<Thread> threads = new ArrayList<>();
      for (int index = 0; index < 50; index++) threads.add(Thread.ofVirtual().name("stepper").start(VirtualThreadEvents::steps));
      threads.add(Thread.ofVirtual().name("pinned").start(() -> new Pinning()));
      for (Thread thread : threads) thread.join();
      startContender().join();
    });
    List<RecordedEvent> steps = recorded.all("test.Step", "stepper");
    System.out.println(steps.stream().filter(step -> step.getThread().isVirtual() && step.getThread().getJavaThreadId() == step.getLong("committer") && step.getString("text") != null).count());
    System.out.println(steps.stream().map(step -> Recorded.stackOf(step).subList(0, 3)).distinct().toList());
    System.out.println(steps.get(0).getThread().getThreadGroup().getName());
    for (String name : List.of("jdk.JavaMonitorEnter", "jdk.JavaMonitorWait"))
      System.out.println(name + ": " + recorded.all(name, "contender").stream().anyMatch(event -> Recorded.stackOf(event).contains("enterAndWait")));
    System.out.println("started: " + recorded.all("jdk.VirtualThreadStart", "stepper").size());
    System.out.println("pinned: " + recorded.all("jdk.VirtualThreadPinned", "pinned").stream().anyMatch(event -> Recorded.stackOf(event).contains("<clinit>")));
  }
}

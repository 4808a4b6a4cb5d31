// labels: slow
// options: -XX:TLABSize=256k -XX:-ResizeTLAB
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import jdk.jfr.consumer.RecordedEvent;

/** The events of the VM itself, as far as they do not depend on its collector. */
public class VmEvents {
  static class Lock {}

  static volatile Object sink;
  static volatile boolean isNotified;

  static void awaitState(Thread thread, Thread.State state) {
    while (thread.getState() != state) Thread.yield();
  }

  static void contendAndWait(Lock lock) {
    synchronized (lock) {
      try {
        while (!isNotified) lock.wait();
      } catch (InterruptedException unexpected) {
        throw new AssertionError(unexpected);
      }
    }
    LockSupport.park(lock);
  }

  static void makeThreadsWait() throws Exception {
    Lock lock = new Lock();
    Thread waiter = new Thread(() -> contendAndWait(lock), "waiter");
    synchronized (lock) {
      waiter.start();
      awaitState(waiter, Thread.State.BLOCKED);
    }
    awaitState(waiter, Thread.State.WAITING);
    synchronized (lock) {
      isNotified = true;
      lock.notify();
    }
    while (LockSupport.getBlocker(waiter) != lock) Thread.yield();
    awaitState(waiter, Thread.State.WAITING);
    LockSupport.unpark(waiter);
    waiter.join();
    Thread.sleep(1);
    synchronized (lock) {
      lock.wait(2);
    }
  }

  static void allocate() {
    for (int round = 0; round < 200_000; round++) sink = new long[100];
    sink = new float[4_000_000];
  }

  static RecordedEvent onLock(List<RecordedEvent> events, String field) {
    return events.stream().filter(event -> event.getClass(field) != null && event.getClass(field).getName().equals(Lock.class.getName())).findFirst().get();
  }

  static void printWaits(Recorded recorded) {
    RecordedEvent start = recorded.all("jdk.ThreadStart").stream().filter(event -> event.getThread("thread").getJavaName().equals("waiter")).findFirst().get();
    System.out.println("started by " + start.getThread("parentThread").getJavaName() + " in " + Recorded.stackOf(start).contains("makeThreadsWait") + " " + (start.getThread("thread").getOSThreadId() > 0));
    RecordedEvent enter = onLock(recorded.all("jdk.JavaMonitorEnter", "waiter"), "monitorClass");
    System.out.println("entered after " + enter.getThread("previousOwner").getJavaName() + " in " + Recorded.stackOf(enter).get(0));
    RecordedEvent wait = onLock(recorded.all("jdk.JavaMonitorWait", "waiter"), "monitorClass");
    System.out.println("notified by " + wait.getThread("notifier").getJavaName() + " " + wait.getBoolean("timedOut"));
    wait = onLock(recorded.all("jdk.JavaMonitorWait", "main"), "monitorClass");
    System.out.println("timed out: " + wait.getBoolean("timedOut") + " " + wait.getDuration("timeout") + " " + wait.getThread("notifier"));
    RecordedEvent park = onLock(recorded.all("jdk.ThreadPark", "waiter"), "parkedClass");
    System.out.println("parked in " + Recorded.stackOf(park).subList(0, 3) + " " + park.getLong("timeout"));
    System.out.println("slept " + recorded.all("jdk.ThreadSleep", "main").get(0).getDuration("time"));
    System.out.println("ended: " + !recorded.all("jdk.ThreadEnd", "waiter").isEmpty());
  }

  static void printMemory(Recorded recorded) {
    long weight = recorded.all("jdk.ObjectAllocationSample", "main").stream()
        .filter(event -> Recorded.stackOf(event).get(0).equals("allocate")).mapToLong(event -> event.getLong("weight")).sum();
    System.out.println("the weights add up: " + (weight > 120e6 && weight < 260e6));
    System.out.println("outside a buffer: " + recorded.all("jdk.ObjectAllocationOutsideTLAB").stream()
        .filter(event -> event.getClass("objectClass").getName().equals("[F")).map(event -> event.getLong("allocationSize")).toList());
    RecordedEvent collection = recorded.all("jdk.GarbageCollection").stream().filter(event -> event.getString("cause").equals("System.gc()")).findFirst().get();
    int id = collection.getInt("gcId");
    System.out.println("has paused: " + recorded.all("jdk.GCPhasePause").stream().anyMatch(event -> event.getInt("gcId") == id) + " " + !collection.getDuration("sumOfPauses").isZero());
    System.out.println(recorded.all("jdk.GCHeapSummary").stream().filter(event -> event.getInt("gcId") == id).map(event -> event.getString("when")).toList());
    List<Long> safepoints = recorded.all("jdk.SafepointBegin").stream().map(event -> event.getLong("safepointId")).toList();
    System.out.println("safepoints: " + recorded.all("jdk.ExecuteVMOperation").stream().anyMatch(event -> safepoints.contains(event.getLong("safepointId"))));
  }

  static void printFacts(Recorded recorded) {
    RecordedEvent vm = recorded.all("jdk.JVMInformation").get(0);
    System.out.println(vm.getString("jvmName").equals(System.getProperty("java.vm.name")) + " " + vm.getString("javaArguments") + " " + (vm.getLong("pid") == ProcessHandle.current().pid()));
    System.out.println(recorded.all("jdk.OSInformation").get(0).getString("osVersion").contains(System.getProperty("os.version")));
    System.out.println(recorded.all("jdk.CPUInformation").get(0).getInt("hwThreads"));
    System.out.println(recorded.all("jdk.InitialEnvironmentVariable").stream().filter(event -> event.getString("key").equals("TZ")).findFirst().get().getString("value"));
    System.out.println(recorded.all("jdk.CPULoad").stream().anyMatch(event -> event.getFloat("machineTotal") > 0 && event.getFloat("jvmUser") <= 1));
    System.out.println(recorded.all("jdk.ThreadCPULoad", "main").stream().anyMatch(event -> event.getFloat("user") + event.getFloat("system") > 0));
    System.out.println(recorded.all("jdk.ActiveRecording").get(0).getString("name"));
  }

  public static void main(String[] arguments) throws Exception {
    Recorded recorded = Recorded.during(recording -> {
      recording.setName("of the VM");
      for (String name : ("ThreadStart ThreadEnd ThreadSleep ThreadPark JavaMonitorEnter JavaMonitorWait ObjectAllocationOutsideTLAB "
          + "GarbageCollection GCPhasePause GCHeapSummary SafepointBegin ExecuteVMOperation JVMInformation OSInformation "
          + "CPUInformation InitialEnvironmentVariable CPULoad ThreadCPULoad ActiveRecording").split(" "))
        recording.enable("jdk." + name).withStackTrace();
      recording.enable("jdk.ObjectAllocationSample").with("throttle", "off");
    }, () -> {
      makeThreadsWait();
      allocate();
      System.gc();
    });
    printWaits(recorded);
    printMemory(recorded);
    printFacts(recorded);
  }
}

// The dump that jcmd Thread.dump_to_file writes has the stacks of virtual threads, and later their monitors.
// since: 21
// options: --add-opens=java.base/java.lang=ALL-UNNAMED
// fermata:
// fermata: -XX:CompileThreshold=2 -Xbatch
import java.nio.file.*;
import java.util.concurrent.locks.LockSupport;

public class ThreadDumps {
  static final Schedulers.Manual scheduler = new Schedulers.Manual();

  static final class Held {}

  static final class Awaited {}

  static void hold(Object lock, Waits.Task task) throws Exception {
    synchronized (lock) {
      task.run();
    }
  }

  static void start(String name, Waits.Task task) throws Exception {
    scheduler.start(task).setName("test-" + name);
    scheduler.step();
  }

  public static void main(String[] arguments) throws Exception {
    for (int round = 0; round < 10; round++) hold(scheduler, round % 2 == 0 ? () -> {} : Thread::onSpinWait);
    start("parked", () -> LockSupport.park(new Awaited()));
    if (Runtime.version().feature() >= 24) {
      Object held = new Held(), awaited = new Awaited();
      start("owner", () -> hold(held, LockSupport::park));
      start("entrant", () -> hold(new Held(), () -> hold(held, () -> {})));
      start("waiter", () -> hold(awaited, awaited::wait));
    }
    Path file = Path.of("threads.txt").toAbsolutePath();
    Process jcmd = new ProcessBuilder(System.getProperty("java.home") + "/bin/jcmd", "-J-XX:TieredStopAtLevel=1",
        "" + ProcessHandle.current().pid(), "Thread.dump_to_file", "-format=plain", file.toString()).start();
    System.out.println(jcmd.inputReader().lines().toList().get(1).replace(file.toString(), "FILE"));
    // Ids, times and hashes differ from run to run, and the line of a frame that is entering a monitor between VMs.
    java.util.Arrays.stream(Files.readString(file).split("\n\n")).filter(text -> text.contains("\"test-"))
        .map(text -> text.replaceAll("#\\d+ | 20\\S+Z|@\\p{XDigit}+|\\(\\w+\\.java:\\d+\\)", "")).sorted()
        .forEach(System.out::println);
  }
}

import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.util.Arrays;
import java.util.Collections;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/**
 * A program that never leaves its heap alone, and does what each line of its input says.
 *
 * <p>The clerk goes through the accounts in order, round after round. So at any one moment those before its
 * place are a round ahead of those behind it, in an old object, in a large array and in a new object each.
 */
public class Ledger {
  static final class Receipt {
    final long round;

    Receipt(long round) {
      this.round = round;
    }
  }

  static final class Account {
    volatile long round;
    volatile Receipt receipt = new Receipt(0);
  }

  /** Only a frame holds it: from JDK 21 on, that of a virtual thread which is not mounted. */
  static final class InFrame {}

  static final class WeaklyHeld {}

  public static final class Doomed {}

  static final Account[] accounts = new Account[20_000];
  static final long[] rounds = new long[accounts.length];
  static volatile long finishedRounds;
  static Object doomed, held = new WeaklyHeld();
  static final WeakReference<Object> weak = new WeakReference<>(held);
  static Thread sleeper;
  static ServerSocketChannel server;

  static void keepBooks() {
    for (long round = 1; ; finishedRounds = round++) {
      for (int i = 0; i < accounts.length; i++) {
        rounds[i] = round;
        accounts[i].round = round;
        accounts[i].receipt = new Receipt(round);
        // It leaves the processor to the tools, and is in the middle of a round whenever it does.
        if (i % 4000 == 1999) LockSupport.parkNanos(1_000_000);
      }
    }
  }

  static void holdInFrame(CountDownLatch ready) {
    for (Object object = new InFrame(); ; Reference.reachabilityFence(object)) {
      ready.countDown();
      LockSupport.park();
    }
  }

  static void startSleeper() throws Exception {
    CountDownLatch ready = new CountDownLatch(1);
    Runnable task = () -> holdInFrame(ready);
    sleeper = Runtime.version().feature() < 21
        ? Waits.start("sleeper", task::run)
        : (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
    ready.await();
    Waits.until(sleeper, Thread.State.WAITING);
  }

  static Object newDoomed() throws Exception {
    byte[] bytes = ClassFiles.read("Ledger$Doomed");
    return new ClassLoader(null) {
      final Class<?> type = defineClass(null, bytes, 0, bytes.length);
    }.type.getConstructor().newInstance();
  }

  static void awaitRounds(int count) {
    for (long wanted = finishedRounds + count; finishedRounds < wanted; ) LockSupport.parkNanos(1_000_000);
  }

  static void dump(String path, boolean isLive) {
    try {
      ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(path, isLive);
    } catch (IOException failure) {
      System.out.println(failure.getMessage());
    }
  }

  static void obey(String[] words) throws Exception {
    switch (words[0]) {
      case "dump" -> dump(words[1], words[2].equals("live"));
      case "rounds" -> {
        awaitRounds(3);
        System.out.println(finishedRounds);
      }
      case "weaken" -> held = null;
      case "unload" -> {
        WeakReference<Class<?>> type = new WeakReference<>(doomed.getClass());
        doomed = null;
        while (!type.refersTo(null)) System.gc();
      }
      case "listen" -> server = ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(words[1]));
      case "close" -> server.close();
      case "spawn" -> System.out.println(new ProcessBuilder("sh", "-c", "exit 5").start().waitFor());
      case "exit" -> {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("done")));
        System.exit(0);
      }
      default -> throw new IllegalArgumentException(words[0]);
    }
  }

  public static void main(String[] arguments) throws Exception {
    Checks.checkVm();
    Arrays.setAll(accounts, i -> new Account());
    // Neither the order of addresses nor that of a search is the clerk's.
    Collections.shuffle(Arrays.asList(accounts), new Random(1));
    doomed = newDoomed();
    startSleeper();
    Waits.start("clerk", Ledger::keepBooks);
    awaitRounds(1);
    System.out.println("ready");
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; System.out.println("done")) obey(line.split(" "));
  }
}

// Scale THREADS HEAP_MB CLASSES: keeps all of that alive at once, and checks it after a thread dump and a full
// collection. Run it with `workloads/scale`.
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntSupplier;

public class Scale {
  /** Its class file is copied under other names of the same length. */
  public static class Copy0000000 implements IntSupplier {
    public int getAsInt() {
      return Integer.parseInt(getClass().getName().substring("Scale$Copy".length()));
    }
  }

  static final class Definer extends ClassLoader {
    Class<?> define(byte[] bytes) {
      return defineClass(null, bytes, 0, bytes.length);
    }
  }

  /** With its payload it takes 256 bytes, where references take 8. */
  record Link(Link next, long[] payload) {}

  static final int LINKS_PER_MB = 4096;

  static void check(boolean holds, String what) {
    if (!holds) throw new AssertionError("lost " + what);
  }

  static List<IntSupplier> loadClasses(int count) throws Exception {
    String template;
    try (InputStream file = Scale.class.getResourceAsStream("Scale$Copy0000000.class")) {
      template = new String(file.readAllBytes(), StandardCharsets.ISO_8859_1);
    }
    Definer loader = new Definer();
    List<IntSupplier> instances = new ArrayList<>();
    for (int number = 1; number <= count; number++) {
      String copy = template.replace("Copy0000000", "Copy" + Integer.toString(10_000_000 + number).substring(1));
      instances.add((IntSupplier) loader.define(copy.getBytes(StandardCharsets.ISO_8859_1)).getConstructor().newInstance());
    }
    return instances;
  }

  static Link[] fillHeap(int megabytes) {
    Link[] chains = new Link[megabytes];
    for (int chain = 0; chain < megabytes; chain++) {
      for (int i = 0; i < LINKS_PER_MB; i++) {
        chains[chain] = new Link(chains[chain], new long[26]);
        chains[chain].payload[25] = chain;
      }
    }
    return chains;
  }

  public static void main(String[] arguments) throws Exception {
    Thread[] threads = new Thread[Integer.parseInt(arguments[0])];
    CountDownLatch started = new CountDownLatch(threads.length), mayEnd = new CountDownLatch(1);
    AtomicLong intact = new AtomicLong();
    for (int i = 0; i < threads.length; i++) {
      int number = i;
      threads[i] = new Thread(() -> {
        int[] own = {number};
        started.countDown();
        try {
          mayEnd.await();
          if (own[0] == number) intact.incrementAndGet();
        } catch (InterruptedException unexpected) {
          throw new AssertionError(unexpected);
        }
      });
      threads[i].setDaemon(true);
      threads[i].start();
    }
    started.await();
    List<IntSupplier> instances = loadClasses(Integer.parseInt(arguments[2]));
    Link[] chains = fillHeap(Integer.parseInt(arguments[1]));

    check(Thread.getAllStackTraces().size() > threads.length, "a stack");
    System.gc();
    for (int chain = 0; chain < chains.length; chain++) {
      int links = 0;
      for (Link link = chains[chain]; link != null; link = link.next) links += link.payload[25] == chain ? 1 : 0;
      check(links == LINKS_PER_MB, "a link");
    }
    for (int i = 0; i < instances.size(); i++) check(instances.get(i).getAsInt() == i + 1, "a class");
    mayEnd.countDown();
    for (Thread thread : threads) thread.join();
    check(intact.get() == threads.length, "a thread's array");
    System.out.println(System.getProperty("java.vm.name"));
  }
}

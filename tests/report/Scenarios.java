import java.util.ArrayList;
import java.util.List;

/** Programs whose trouble with the collector is known, so that a diagnosis can be checked. Use -Xmx128m. */
public class Scenarios {
  private static final long HEAP = Runtime.getRuntime().maxMemory();
  private static final int CHAIN_BYTES = 1024;

  private record Link(Link next, byte[] payload) {}

  private static volatile Object sink;
  private static long deadline;

  /** About a kilobyte in small objects, which make more work for a collector than one array would. */
  private static Link chain() {
    Link head = null;
    for (int i = 0; i < 8; i++) head = new Link(head, new byte[88]);
    return head;
  }

  private static Link[] liveSet(double shareOfHeap) {
    Link[] chains = new Link[(int) (HEAP * shareOfHeap / CHAIN_BYTES)];
    for (int i = 0; i < chains.length; i++) chains[i] = chain();
    return chains;
  }

  private static boolean hasTime() {
    return System.nanoTime() < deadline;
  }

  /** A millisecond in the life of a server. */
  private static void serve() throws InterruptedException {
    for (int i = 0; i < 300; i++) sink = new byte[1000];
    Thread.sleep(1);
  }

  private static void leak() throws InterruptedException {
    List<Link> forgotten = new ArrayList<>();
    try {
      while (hasTime()) {
        serve();
        for (int i = 0; i < 120; i++) forgotten.add(chain());
      }
    } catch (OutOfMemoryError expected) {
      forgotten.clear();
    }
  }

  /** The live set is level, but it is replaced as fast as three threads can. */
  private static void outrun() throws InterruptedException {
    Link[] live = liveSet(0.4);
    Runnable replace = () -> {
      java.util.Random random = new java.util.Random(Thread.currentThread().getName().hashCode());
      while (hasTime()) {
        for (int i = 0; i < 100; i++) {
          live[random.nextInt(live.length)] = chain();
          sink = new byte[4000];
        }
      }
    };
    for (int i = 0; i < 2; i++) new Thread(replace).start();
    replace.run();
  }

  private static void serveAndCollect(int period) throws InterruptedException {
    Link[] live = liveSet(0.03);
    for (int round = 1; hasTime(); round++) {
      serve();
      if (round % period == 0) System.gc();
    }
    sink = live;
  }

  public static void main(String[] arguments) throws InterruptedException {
    long milliseconds = arguments[0].equals("leak") ? 2000 : arguments[0].equals("outrun") ? 900 : 1500;
    deadline = System.nanoTime() + milliseconds * 1_000_000;
    switch (arguments[0]) {
      case "leak" -> leak();
      case "outrun" -> outrun();
      case "explicit" -> serveAndCollect(150);
      case "healthy" -> serveAndCollect(Integer.MAX_VALUE);
      default -> throw new IllegalArgumentException(arguments[0]);
    }
  }
}

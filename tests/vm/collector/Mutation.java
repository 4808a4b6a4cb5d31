// Threads that rewire a shared graph, come and go, and load classes, while collections of every kind run.
// Usage: Mutation ROUNDS
import java.lang.ref.WeakReference;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicReferenceArray;

public class Mutation {
  static final class Node {
    final int stamp;
    final int[] payload;
    final String name;
    Node left, right;
    Object[] others;
    WeakReference<Node> weak;

    Node(SplittableRandom random) {
      stamp = random.nextInt();
      payload = new int[1 + random.nextInt(random.nextInt(200) == 0 ? 9000 : 20)];
      payload[payload.length - 1] = stamp;
      name = Integer.toString(stamp & 4095).intern();
      if (random.nextInt(300) == 0) others = new Object[3000];
    }

    void check() {
      Cases.check(payload[payload.length - 1] == stamp, "a node is intact");
      Cases.check(name == Integer.toString(stamp & 4095).intern(), "its name is interned");
    }
  }

  static final AtomicReferenceArray<Node> table = new AtomicReferenceArray<>(20_000);

  // For a while, each frame has the only reference to a node.
  static void mutate(SplittableRandom random, int depth) {
    Node held = table.getAndSet(random.nextInt(table.length()), new Node(random));
    if (depth > 0) mutate(random, depth - 1);
    Node other = table.get(random.nextInt(table.length()));
    if (held == null || other == null) return;
    held.check();
    for (Node next : new Node[] {other.left, other.right, other.weak != null ? other.weak.get() : null}) {
      if (next != null) next.check();
    }
    other.right = held.left;
    held.left = held.right = null;
    other.left = held;
    other.weak = new WeakReference<>(table.get(random.nextInt(table.length())));
    if (other.others != null) {
      System.arraycopy(other.others, 0, other.others, 1, other.others.length - 1);
      other.others[0] = new Node(random);
    }
  }

  public static void main(String[] arguments) throws Exception {
    for (int round = Integer.parseInt(arguments[0]); round > 0; round--) {
      Thread[] threads = new Thread[3];
      for (int index = 0; index < threads.length; index++) {
        SplittableRandom random = new SplittableRandom(round * threads.length + index);
        threads[index] = Waits.start("mutator", () -> {
          Runnable tenant = (Runnable) Marking.newTenant();
          for (int count = 0; count < 40; count++) mutate(random, 100);
          tenant.run();
        });
      }
      threads[0].getStackTrace();
      if (round % 8 == 0) System.gc();
      for (Thread thread : threads) thread.join();
    }
    Cases.run(Mutation.class);
  }
}

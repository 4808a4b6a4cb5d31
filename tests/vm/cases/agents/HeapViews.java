// What an agent learns of the heap: tags, references, values, freed objects and sampled allocations.
// options: -agentlib:HeapViews
// fermata:
// fermata: -Xbatch -XX:CompileThreshold=50 -XX:Tier4InvocationThreshold=50 -Xmn1m
public class HeapViews {
  interface Constants {
    int ONE = 1, TWO = 2;
  }

  static class Base implements Constants {
    static long shared = 5;
    byte small = -3;
    Object first;
  }

  static class Node extends Base {
    static Object root;
    double real = 0.5;
    Object second;
  }

  static Object garbage;

  static native void tag(Object object, long tag);

  static native long tagOf(Object object);

  static native Object[] tagged(long tag);

  /** Each prints a line for every callback about tagged objects, in sorted order. */
  static native void follow(Object start);

  static native void iterate();

  static native int countInstances(Class<?> type);

  /** Collects until that many tagged objects have been freed, and gives the sum of their tags. */
  static native long awaitFreed(int count);

  static native void sample(int interval);

  /** Ends the sampling, and gives the number of samples that were arrays of that length, made by `allocate`. */
  static native int samplesOfLength(int length);

  static void allocate(int count, int length) {
    for (int index = 0; index < count; index++) garbage = new int[length];
  }

  public static void main(String[] arguments) {
    Node node = new Node();
    short[] numbers = {1, 2, 3};
    String text = new String("text");
    Object[] array = {null, numbers, node};
    node.first = array;
    node.second = text;
    Node.root = node;
    Object[] all = {node, array, numbers, text, Node.class, Base.class, Constants.class};
    synchronized (node) {  // A lock takes the place where the identity hash would be.
      for (int index = 0; index < all.length; index++) tag(all[index], index + 1);
    }
    System.gc();
    node.hashCode();
    System.out.println(tagOf(node) + " " + tagOf(all) + " " + (tagged(3)[0] == numbers) + " " + tagged(99).length);
    follow(node);
    iterate();
    System.out.println(countInstances(Base.class) + " instance");

    for (int tag = 100; tag < 1100; tag++) tag(new Object(), tag);
    System.out.println("freed " + awaitFreed(1000));

    sample(0);
    System.gc();  // A thread notices only with its next buffer.
    allocate(3000, 7);
    int seen = samplesOfLength(7);
    // HotSpot misses many.
    if (seen != 3000 && System.getProperty("java.vm.name").startsWith("Fermata")) throw new AssertionError(seen);
    sample(16 * 1024);
    allocate(256 * 1024, 60);  // 64 MiB
    System.out.println("near 4096: " + (Math.abs(samplesOfLength(60) - 4096) < 600));
    java.lang.ref.Reference.reachabilityFence(all);
  }
}

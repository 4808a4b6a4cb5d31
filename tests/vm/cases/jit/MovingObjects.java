// Objects move while compiled loops hold them in registers and in the frame, under each way of polling.
// fermata: -Xbatch -Xmn1m -XX:+VerifyHeap
// fermata: -Xbatch -Xmn1m -XX:SafepointPoll=thread-page
// fermata: -Xbatch -Xmn1m -XX:SafepointPoll=global-page
// fermata: -Xbatch -Xmn1m -XX:+MarkALot -XX:LoopStripMiningIter=2
import java.lang.management.ManagementFactory;

public class MovingObjects {
  static volatile boolean isDone;
  static volatile Object garbage;

  // More arrays than registers. Nothing here allocates, so they can move only at a poll.
  static void rotate(int[] a, int[] b, int[] c, int[] d, int[] e, int[] f, int[] g, int[] h, int[] j, int[] k, int[] l, int[] m, Object[] n) {
    for (int round = 0; round < 1200; round++) {
      for (int i = 0; i < a.length; i++) {
        int first = a[i];
        a[i] = b[i]; b[i] = c[i]; c[i] = d[i]; d[i] = e[i]; e[i] = f[i]; f[i] = g[i];
        g[i] = h[i]; h[i] = j[i]; j[i] = k[i]; k[i] = l[i]; l[i] = m[i]; m[i] = first + 1;
        n[i] = (round & 1) == 0 ? a : m;
      }
    }
  }

  static int[] descend(int[] array, int depth) {
    if (depth == 0) return array;
    int[] result = descend(array, depth - 1);
    if (result != array) throw new AssertionError("one array has become two");
    return result;
  }

  static long collections() {
    return ManagementFactory.getGarbageCollectorMXBeans().stream().mapToLong(bean -> bean.getCollectionCount()).sum();
  }

  public static void main(String[] args) throws InterruptedException {
    Thread allocator = new Thread(() -> {
      while (!isDone) garbage = new byte[4000];
    });
    long end = collections() + 60;
    allocator.start();
    for (int runs = 0; runs < 30 || collections() < end; runs++) {
      int[][] v = new int[12][64];
      Object[] last = new Object[64];
      rotate(v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7], v[8], v[9], v[10], v[11], last);
      for (int[] array : v) {
        for (int value : descend(array, 500)) {
          if (value != 100 || last[63] != v[11]) throw new AssertionError("a store was lost");
        }
      }
    }
    isDone = true;
    allocator.join();
    System.out.println("no store was lost");
  }
}

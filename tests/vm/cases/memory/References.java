// options: -Xmx32m
// fermata:
// fermata: -XX:+SafepointALot -XX:+VerifyHeap
import java.lang.ref.*;
import java.util.*;
import java.util.concurrent.*;

public class References {
  static final BlockingQueue<Object> resurrected = new LinkedBlockingQueue<>();

  static class Mortal {
    final int[] content = {7};

    @Override
    @SuppressWarnings("deprecation")
    protected void finalize() {
      resurrected.add(this);
    }
  }

  static void strengths() throws Exception {
    ReferenceQueue<Object> queue = new ReferenceQueue<>();
    Object mortal = new Mortal();
    Reference<Object> weak = new WeakReference<>(mortal, queue), phantom = new PhantomReference<>(mortal, queue);
    System.gc();
    System.out.println("held " + (weak.get() == mortal) + " " + phantom.refersTo(mortal));
    mortal = null;
    System.gc();
    mortal = resurrected.take();
    System.out.println("finalized " + ((Mortal) mortal).content[0] + " " + (queue.remove() == weak) + " "
        + phantom.refersTo(mortal));
    mortal = null;
    // The finalizer's thread may still hold it.
    Reference<?> last;
    do System.gc(); while ((last = queue.remove(10)) == null);
    System.out.println("gone " + (last == phantom) + " " + resurrected.size());
  }

  static void softness() {
    List<SoftReference<byte[]>> cache = new ArrayList<>();
    for (int i = 0; i < 2000; i++) cache.add(new SoftReference<>(new byte[i % 2 == 0 ? 100_000 : 1000]));
    System.out.println("soft " + cache.get(0).get() + " " + cache.get(1999).get().length);
  }

  static void cleaning() throws Exception {
    CountDownLatch cleaned = new CountDownLatch(100);
    Cleaner cleaner = Cleaner.create();
    for (int i = 0; i < 100; i++) cleaner.register(new Object(), cleaned::countDown);
    System.gc();
    cleaned.await();
    // Only the cleaners of dead buffers can make room for these.
    for (int i = 0; i < 20; i++) java.nio.ByteBuffer.allocateDirect(8 << 20);
    Reference<String> interned = new WeakReference<>(String.valueOf(System.nanoTime()).intern());
    System.gc();
    System.out.println("interned " + interned.get());
  }

  static void hashes() {
    Map<Object, Integer> hashes = new IdentityHashMap<>();
    for (int i = 0; i < 20_000; i++) {
      Object object = i % 2 == 0 ? new Object() : new int[i % 50];
      hashes.put(object, object.hashCode());
      if (i % 7000 == 0) System.gc();
    }
    System.out.println("hashes " + hashes.keySet().stream().allMatch(key -> hashes.get(key) == key.hashCode()) + " "
        + (new HashSet<>(hashes.values()).size() > 19_900));
  }

  public static void main(String[] arguments) throws Exception {
    strengths();
    softness();
    cleaning();
    hashes();
  }
}

// Collections of every kind go on during critical sections, and leave their arrays in place. HotSpot would
// postpone them.
// options: -Xmx32m -Xmn1m
// fermata: -XX:+VerifyHeap -XX:ParallelGCThreads=1
// fermata: -XX:+MarkALot -XX:ParallelGCThreads=3 -Xbatch -XX:CompileThreshold=20
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

public class PinnedArrays {
  static final int COMMIT = 1;
  static final long[] CONSTANT = new long[1];
  static Object garbage;

  static native long enter(long[] array);
  static native void leave(long[] array, long elements, int mode);
  static native long increment(long elements, int index);
  static native void commitRunAndWrite(long[] array);
  static native void commitMany(int count, int length);

  static final class Holder {
    final long[] array;
    final int hash;
    long elements, count;

    Holder(int length) {
      array = new long[length];
      hash = array.hashCode();
    }

    void toggle() {
      if (elements != 0) leave(array, elements, 0);
      elements = elements == 0 ? enter(array) : 0;
    }

    void check() {
      int last = array.length - 1;
      count++;
      long seen = elements != 0 ? increment(elements, last) : ++array[last];
      Checks.check(seen == count && array[last] == count, "a write is lost");
      Checks.check(array.hashCode() == hash, "the header has changed");
    }
  }

  static void collectYoung() {
    for (WeakReference<Object> sign = new WeakReference<>(new Object()); !sign.refersTo(null);) garbage = new byte[500];
  }

  static void collect() {
    leave(CONSTANT, enter(CONSTANT), 0);  // The return of another native method ends no section of its caller.
    System.gc();
    collectYoung();
  }

  static long readConstant() { return CONSTANT[0]; }

  static void inCompiledCode() {
    long elements = enter(CONSTANT);
    for (int round = 0; round < 8; round++) {
      if (round == 4) leave(CONSTANT, elements, 0);
      long wanted = round < 4 ? increment(elements, 0) : ++CONSTANT[0];
      for (int call = 0; call < 100; call++) Checks.check(readConstant() == wanted, "compiled code has lost the array");
      collectYoung();
    }
    System.out.println("constant " + readConstant());
  }

  // Arrays of all ages are pinned and released, and their dying neighbours leave blocks worth compacting.
  static void atRandom() {
    Random random = new Random(1);
    List<Holder> holders = new ArrayList<>();
    for (int round = 0; round < 60; round++) {
      while (holders.size() < 400) holders.add(new Holder(1 + random.nextInt(random.nextInt(20) == 0 ? 2200 : 6)));
      for (Holder holder : holders) {
        if (random.nextInt(holder.elements != 0 ? 3 : round % 20 < 10 ? 8 : 400) == 0) holder.toggle();
      }
      long[] locked = holders.get(random.nextInt(holders.size())).array;
      synchronized (locked) {
        if (round % 7 == 6) System.gc(); else collectYoung();
        Checks.check(Thread.holdsLock(locked), "a lock is lost");
      }
      holders.forEach(Holder::check);
      holders.removeIf(holder -> holder.elements == 0 && random.nextInt(4) == 0);
    }
    holders.stream().filter(holder -> holder.elements != 0).forEach(Holder::toggle);
    System.out.println("at random: intact");
  }

  static void fillYoungGeneration(int count, int length) {
    List<Holder> holders = new ArrayList<>();
    while (holders.size() < count) {
      holders.add(new Holder(length));
      holders.get(holders.size() - 1).toggle();
    }
    for (int made = 0; made < 3000; made++) garbage = new byte[16_000];
    holders.forEach(Holder::check);
    holders.forEach(Holder::toggle);
    System.out.println("pinned " + count + " arrays at once");
  }

  static void lifetime(int age, int mode) {
    WeakReference<long[]> array = new WeakReference<>((long[]) (garbage = new long[3]));
    long[] strong = array.get();
    for (int round = 0; round < age; round++) collectYoung();
    long elements = enter(strong);
    garbage = strong = null;
    System.gc();
    boolean kept = array.get() != null;
    leave(array.get(), elements, mode);
    System.gc();
    System.out.println("age " + age + ", mode " + mode + ": kept " + kept + ", then freed " + (array.get() == null));
  }

  public static void main(String[] arguments) throws Exception {
    System.loadLibrary("PinnedArrays");
    inCompiledCode();
    atRandom();
    fillYoungGeneration(200, 2000);
    fillYoungGeneration(3000, 100);
    for (int age : new int[] {0, 1, 5}) {
      lifetime(age, 0);
      lifetime(age, COMMIT);
    }
    long[] array = new long[2];
    commitRunAndWrite(array);
    System.out.println("collected after a commit: " + Arrays.toString(array));
    commitMany(20_000, 400);
    System.out.println("committed twice the heap");
  }
}

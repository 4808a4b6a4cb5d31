// Copying and filling references in old arrays. A young object that only such an array holds must survive.
// options: -XX:-OmitStackTraceInFastThrow
// fermata: -Xbatch -XX:CompileThreshold=20 -XX:Tier4InvocationThreshold=100 -Xmn1m
// fermata: -Xbatch -XX:CompileThreshold=20 -XX:Tier4InvocationThreshold=100 -Xmn1m -XX:-UseCompressedOops
// fermata: -Xbatch -XX:CompileThreshold=20 -XX:TieredStopAtLevel=1 -Xmn1m -XX:+MarkALot -XX:+SafepointALot
import java.util.*;

public class OldArrays {
  record Item(int number) {}

  static final int LENGTH = 5000;
  static final Random RANDOM = new Random(1);
  static final Object[] SETTLED = new Item[LENGTH], SOURCE = new Item[LENGTH], TARGET = new Item[LENGTH];
  static Object garbage;

  static Item newItem() { return new Item(RANDOM.nextInt()); }

  // At most one young object, at any place among old ones and nulls.
  static void copy(int from, int to, int size) {
    System.arraycopy(SETTLED, from, SOURCE, from, size);
    int place = from + RANDOM.nextInt(size + 1);
    if (RANDOM.nextBoolean()) SOURCE[place] = newItem();
    System.arraycopy(SOURCE, from, TARGET, to, size);
    SOURCE[place] = null;
  }

  static void fill(Object[] array, int first, int end) {
    switch (RANDOM.nextInt(9)) {
      case 0, 1 -> Arrays.fill(array, first, end, null);
      case 2, 3 -> Arrays.fill(array, first, end, newItem());
      case 4 -> Arrays.fill(array, first, end, "does not fit");
      case 5 -> Arrays.fill(array, first - 20, end + 20, null);
      case 6 -> Arrays.fill(array, RANDOM.nextBoolean() ? newItem() : SETTLED[first]);
      default -> Arrays.fill(array, first, end, SETTLED[first]);
    }
  }

  static int digestOf(Object[] array) {
    int digest = 0;
    for (Object each : array) digest = digest * 31 + (each != null ? ((Item) each).number : 0);
    return digest;
  }

  public static void main(String[] args) {
    Arrays.setAll(SETTLED, i -> i % 5 == 0 || i < 100 ? null : newItem());
    System.gc();
    int digest = 0;
    for (int round = 0; round < 3000; round++) {
      int size = RANDOM.nextInt(round % 7 == 0 ? LENGTH - 100 : 70);
      int from = RANDOM.nextInt(LENGTH - size), to = RANDOM.nextInt(LENGTH - size);
      Object[] young = new Item[size % 300 + 9];
      try {
        switch (round % 5) {
          case 0, 1 -> copy(from, to, size);
          case 2 -> System.arraycopy(TARGET, from, TARGET, round % 2 == 0 ? to : from + 1, size);
          case 3 -> fill(TARGET, to, to + size);
          default -> fill(young, from % 9, from % 9 + size % 300);
        }
      } catch (RuntimeException e) {
        digest += e.toString().hashCode();
      }
      for (int i = 0; i < 16; i++) garbage = new byte[8000];
      digest = (digest * 31 + digestOf(TARGET)) * 31 + digestOf(young);
    }
    System.out.println(digest);
  }
}

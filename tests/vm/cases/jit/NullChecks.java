// The first null that compiled code meets is a fault, after which the frame must have all its values.
// options: -XX:-OmitStackTraceInFastThrow
// fermata: -Xbatch -XX:CompileThreshold=20 -XX:Tier4InvocationThreshold=100
// fermata: -Xbatch -XX:CompileThreshold=20 -XX:Tier4InvocationThreshold=100 -XX:-UseCompressedOops -XX:+DeoptimizeALot
// fermata: -Xbatch -XX:CompileThreshold=20 -XX:TieredStopAtLevel=1
// fermata: -Xbatch -XX:CompileThreshold=20 -XX:-ImplicitNullChecks
import java.util.List;

public class NullChecks {
  interface Use {
    Object of(NullChecks holder, int[] array, long number, double fraction);
  }

  record Pair(long number, double fraction) {}

  int field;
  volatile long shared;
  double fraction = 0.5;
  Object other = "other";

  int virtual() { return field; }

  static Object withRemovedObject(NullChecks holder, int[] array, long number, double fraction) {
    Pair pair = new Pair(number * 3, fraction / 3);
    try {
      return holder.field + pair.number;
    } catch (NullPointerException e) {
      return pair;
    }
  }

  static Object withEarlierEffect(NullChecks holder, int[] array, long number, double fraction) {
    int[] steps = {1};
    try {
      steps[0] += number;
      holder.field = steps[0]++;
      return 0;
    } catch (NullPointerException e) {
      return steps[0] + fraction;
    }
  }

  static int descend(NullChecks holder) {
    try {
      return descend(holder) + 1;
    } catch (StackOverflowError e) {
      return read(holder);
    }
  }

  static int read(NullChecks holder) { return holder.field; }

  public static void main(String[] args) {
    List<Use> uses = List.of((h, a, n, f) -> h.field + n, (h, a, n, f) -> h.field = (int) n, (h, a, n, f) -> h.shared = n,
        (h, a, n, f) -> h.shared + f, (h, a, n, f) -> h.fraction * f, (h, a, n, f) -> h.fraction = f, (h, a, n, f) -> h.other,
        (h, a, n, f) -> h.other = "new", (h, a, n, f) -> h.virtual(), (h, a, n, f) -> h.getClass(), (h, a, n, f) -> a.length,
        (h, a, n, f) -> a[2000], (h, a, n, f) -> (h == null ? null : h.other).toString(), (h, a, n, f) -> h != null ? h.field : n + f,
        NullChecks::withRemovedObject, NullChecks::withEarlierEffect);
    NullChecks holder = new NullChecks();
    int[] array = new int[3000];
    for (Use use : uses) {
      for (int i = 0; i < 1000; i++) use.of(holder, array, i, i);
      for (int i = 0; i < 8; i++) {
        try {
          System.out.println(use.of(null, null, i, i + 0.25));
        } catch (NullPointerException e) {
          System.out.println(e.getMessage() + " in line " + e.getStackTrace()[0].getLineNumber());
        }
      }
    }
    for (int i = 0; i < 1000; i++) read(holder);
    try {
      descend(null);
    } catch (NullPointerException e) {
      System.out.println("null at the end of the stack");
    }
  }
}

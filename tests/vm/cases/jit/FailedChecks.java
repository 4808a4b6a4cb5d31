// Compiled code throws the VM's own exceptions once a check has failed often, as the interpreter would.
// fermata: -Xbatch
// fermata: -Xbatch -XX:TieredStopAtLevel=1
// fermata: -Xbatch -Xmn1m -XX:+DeoptimizeALot
import java.util.*;
import java.util.function.IntUnaryOperator;

public class FailedChecks {
  static final int CALLS = 24_000;
  static final Object[] THINGS = {null, "text", 7, new int[2]};
  static final FailedChecks[] HOLDERS = {null, new FailedChecks()};
  static final int[][] ARRAYS = {null, new int[1], new int[4], new int[4]};
  static final List<Integer> LIST = new ArrayList<>(List.of(1, 2, 3));
  int field;

  synchronized int divide(int divisor) { return ++field / divisor; }

  static int caughtHere(int key) {
    int step = 1;
    try {
      int[] array = ARRAYS[key & 3];
      step = 2;
      array[key & 1] = key;
      step = 3;
      return step + 10 / (key & 4);
    } catch (NullPointerException e) {
      return -step;
    } catch (ArithmeticException e) {
      throw new IllegalStateException(e.getMessage() + " at step " + step);
    } finally {
      HOLDERS[1].field++;
    }
  }

  static Map<String, IntUnaryOperator> checks() {
    Map<String, IntUnaryOperator> checks = new LinkedHashMap<>();
    checks.put("field", key -> HOLDERS[key & 1].field = key);
    checks.put("receiver", key -> THINGS[key & 1].toString().length());
    checks.put("length", key -> ARRAYS[key & 3].length);
    checks.put("index", key -> ARRAYS[2][(key & 7) - 1]);
    checks.put("divisor", key -> (int) (key * 3L % (key & 3)));
    checks.put("locked divisor", key -> HOLDERS[1].divide(key & 1));
    checks.put("cast", key -> ((CharSequence) THINGS[1 + (key & 1)]).length());
    checks.put("store", key -> (((Object[]) new String[1])[0] = THINGS[key & 3]) == null ? 1 : 0);
    checks.put("negative length", key -> new int[(key & 3) - 2].length);
    checks.put("negative dimension", key -> new int[1][(key & 3) - 2].length);
    checks.put("monitor", key -> {
      synchronized (THINGS[key & 1]) {
        return 1;
      }
    });
    checks.put("throw", key -> {
      throw (RuntimeException) THINGS[0];
    });
    checks.put("intrinsic", key -> LIST.get(key & 3));
    checks.put("handlers", FailedChecks::caughtHere);
    return checks;
  }

  /** The sum of the results, and the exceptions of the last few calls. */
  static long exercise(IntUnaryOperator check, List<RuntimeException> last) {
    long sum = 0;
    for (int key = 0; key < CALLS; key++) {
      try {
        sum += check.applyAsInt(key);
      } catch (RuntimeException e) {
        sum += Thread.holdsLock(HOLDERS[1]) ? 1 : -1;
        if (key >= CALLS - 8) last.add(e);
      }
    }
    return sum;
  }

  public static void main(String[] args) {
    checks().forEach((name, check) -> {
      List<RuntimeException> last = new ArrayList<>();
      System.out.println(name + " " + exercise(check, last));
      last.stream().map(e -> e + " in line " + e.getStackTrace()[0].getLineNumber()).distinct().forEach(System.out::println);
    });
  }
}

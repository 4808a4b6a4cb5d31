// By default, the second tier gives the exception of a check that fails often no message and no stack trace.
// options: -XX:+OmitStackTraceInFastThrow
// fermata: -Xbatch
import java.util.function.IntUnaryOperator;

public class BareExceptions {
  /** The first without a message, or else the last of far more than the second tier needs. */
  static RuntimeException failOften(IntUnaryOperator check) {
    RuntimeException last = null;
    for (int key = 0; key < 400_000 && (last == null || last.getMessage() != null); key++) {
      try {
        check.applyAsInt(key);
      } catch (RuntimeException e) {
        last = e;
      }
    }
    return last;
  }

  public static void main(String[] args) {
    FailedChecks.checks().forEach((name, check) -> {
      if (name.equals("handlers")) return;
      RuntimeException e = failOften(check);
      e.addSuppressed(new Error());
      System.out.println(name + ": " + e + (e.fillInStackTrace().getStackTrace().length == 0 ? ", bare" : ""));
    });
  }
}

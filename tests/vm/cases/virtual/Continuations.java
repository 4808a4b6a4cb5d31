// jdk.internal.vm.Continuation by itself: nesting, pinning, exceptions and the stacks of yielded ones.
// since: 21
// options: --add-exports=java.base/jdk.internal.vm=ALL-UNNAMED
// fermata:
// fermata: -XX:CompileThreshold=2 -Xbatch
import java.util.stream.*;
import jdk.internal.vm.*;

public class Continuations {
  static final ContinuationScope OUTER = new ContinuationScope("outer"), INNER = new ContinuationScope("inner");

  static void show(String label, Object value) {
    System.out.println(label + ": " + value);
  }

  static String names(StackTraceElement[] trace) {
    return Stream.of(trace).map(StackTraceElement::getMethodName).collect(Collectors.joining(" "));
  }

  static void tryToYield(String label) {
    boolean isPinned = Continuation.isPinned(OUTER);
    try {
      Continuation.yield(OUTER);
      // HotSpot counts the native frame of the question itself.
      Checks.check(!isPinned || !System.getProperty("java.vm.name").startsWith("Fermata"), "it was not pinned");
    } catch (IllegalStateException pinned) {
      show(label, isPinned + " " + pinned.getMessage());
    }
  }

  static void runToEnd(Runnable body) {
    Continuation continuation = new Continuation(OUTER, body);
    for (continuation.run(); !continuation.isDone(); continuation.run())
      show("yielded in", names(continuation.getStackTrace()));
  }

  static void innerBody() {
    Continuation.yield(INNER);
    Continuation.yield(OUTER);
    show("within", names(new Throwable().getStackTrace()));
    show("walked", StackWalker.getInstance().walk(frames -> frames.map(each -> each.getMethodName()).toList()));
  }

  static void nested() {
    Continuation inner = new Continuation(INNER, Continuations::innerBody);
    inner.run();
    show("inner yielded in", names(inner.getStackTrace()));
    inner.run();
    show("inner is done", inner.isDone());
  }

  static void pinned() {
    Continuation.pin();
    tryToYield("critical section");
    Continuation.unpin();
    tryToYield("free");
    StackWalker.getInstance().walk(frames -> {
      tryToYield("native frame");
      return null;
    });
    try {
      Continuation.unpin();
    } catch (IllegalStateException expected) {
      show("unpin", expected.getMessage());
    }
  }

  static void fails() {
    try {
      Continuation.yield(OUTER);
      throw new ArithmeticException("after a yield");
    } finally {
      Continuation.yield(OUTER);
    }
  }

  public static void main(String[] arguments) {
    for (int round = 0; round < 4; round++) {
      runToEnd(Continuations::nested);
      runToEnd(Continuations::pinned);
      try {
        runToEnd(Continuations::fails);
      } catch (ArithmeticException expected) {
        show("caught", expected.getMessage());
      }
    }
  }
}

// Subtasks inherit scoped values, and a failure interrupts its siblings.
// since: 25
import java.util.concurrent.*;

public class StructuredScope {
  static final ScopedValue<String> USER = ScopedValue.newInstance();

  public static void main(String[] arguments) throws Exception {
    System.out.println(ScopedValue.where(USER, "owner").call(() -> {
      try (var scope = StructuredTaskScope.<String>open()) {
        var first = scope.fork(() -> USER.get() + " " + Thread.currentThread().isVirtual());
        var second = scope.fork(() -> ScopedValue.where(USER, "rebound").call(() -> {
          Thread.sleep(1);
          return USER.get();
        }));
        scope.join();
        return first.get() + ", " + second.get();
      }
    }));
    CountDownLatch hasStarted = new CountDownLatch(1);
    try (var scope = StructuredTaskScope.open()) {
      scope.fork(() -> {
        try {
          hasStarted.countDown();
          new CountDownLatch(1).await();
        } catch (InterruptedException expected) {
          System.out.println("the sibling is interrupted");
        }
      });
      scope.fork(() -> {
        hasStarted.await();
        throw new IllegalStateException("failed");
      });
      scope.join();
    } catch (StructuredTaskScope.FailedException expected) {
      System.out.println(expected.getCause());
    }
  }
}

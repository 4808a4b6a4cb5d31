// A young collection skips the stack of a waiting thread once it refers only to old objects. Each thread here
// wakes now and then, and puts young objects back into the same frame.
// options: -Xmn2m
// fermata: -XX:+VerifyHeap
// fermata: -XX:+VerifyHeap -Xcomp -XX:CompileCommand=compileonly,IdleStacks::*
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;

public class IdleStacks {
  static final int ROUNDS = 6, LARGE = 20_000;
  static final Semaphore refilled = new Semaphore(0);
  static Object garbage;

  static FutureTask<Long> start(int length, Callable<?> waiting) {
    FutureTask<Long> task = new FutureTask<>(() -> {
      long sum = 0;
      for (int round = 1; round <= ROUNDS; round++) {
        int[] onlyOnStack = new int[length];
        onlyOnStack[length - 1] = round;
        refilled.release();
        waiting.call();
        sum = 10 * sum + onlyOnStack[length - 1];
      }
      return sum;
    });
    new Thread(task).start();
    return task;
  }

  public static void main(String[] arguments) throws Exception {
    Semaphore mayGoOn = new Semaphore(0), mayGoOnWithLarge = new Semaphore(0);
    Pipe pipe = Pipe.open();
    ByteBuffer received = ByteBuffer.allocateDirect(1);
    FutureTask<Long> parked = start(1, () -> acquire(mayGoOn)), large = start(LARGE, () -> acquire(mayGoOnWithLarge));
    FutureTask<Long> inNative = start(1, () -> pipe.source().read(received.clear()));
    for (int round = 1; round <= ROUNDS; round++) {
      refilled.acquire(3);
      // Enough collections to make every survivor old, and then to reuse the memory of any that was missed.
      for (int i = 0; i < 20_000; i++) garbage = new int[i % 1000 == 0 ? LARGE : 250];
      mayGoOn.release();
      mayGoOnWithLarge.release();
      pipe.sink().write(ByteBuffer.allocate(1));
    }
    System.out.println(parked.get() + " " + large.get() + " " + inNative.get());
  }

  static Void acquire(Semaphore semaphore) throws InterruptedException {
    semaphore.acquire();
    return null;
  }
}

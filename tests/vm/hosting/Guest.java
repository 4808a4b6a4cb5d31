// The Java side of host.c.
import static java.nio.file.StandardOpenOption.*;

import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

public class Guest {
  static volatile double one = 1, zero = 0;
  static volatile Object sink;

  static void exit() { System.exit(7); }

  static void halt() { Runtime.getRuntime().halt(8); }

  static void exhaust() { sink = new long[1 << 28]; }

  static void collect() { System.gc(); }

  static void fail() { throw new IllegalStateException(); }

  static void divide() { System.out.println(one / 3 + " " + one / zero + " " + Math.log10(zero)); }

  static int descend(int depth) { return descend(depth + 1) + 1; }

  static void recurse() {
    try {
      descend(0);
    } catch (StackOverflowError expected) {
      System.out.println("overflow in '" + Thread.currentThread().getName() + "'");
    }
  }

  static void readTruncated() throws Exception {
    try (FileChannel file = FileChannel.open(Path.of("mapped"), CREATE, READ, WRITE)) {
      MappedByteBuffer buffer = file.map(FileChannel.MapMode.READ_WRITE, 0, 8192);
      file.truncate(0);
      buffer.get(5000);
      Thread.sleep(1); // HotSpot throws a little later.
    } catch (InternalError expected) {
      System.out.println("InternalError");
    }
  }
}

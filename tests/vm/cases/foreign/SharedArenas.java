// Closes shared arenas under threads that read them in compiled loops. The memory is unmapped at once, so a read
// that got past the closing would crash.
// since: 21
// fermata: -XX:CompileThreshold=100
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.*;
import java.util.concurrent.*;

public class SharedArenas {
  // The C library maps a block of this size by itself.
  static final long SIZE = 40 << 20, READ = 1 << 16;

  static long sum(MemorySegment segment) {
    long sum = 0;
    for (long offset = 0; offset < READ; offset += 8) sum += segment.get(JAVA_LONG, offset);
    return sum;
  }

  static Class<?> readUntilClosed(MemorySegment segment, CountDownLatch reading, boolean copies) {
    long[] copy = new long[(int) READ];
    try {
      while (true) {
        if (copies) MemorySegment.copy(segment, JAVA_LONG, 0, copy, 0, copy.length);
        else if (sum(segment) != 0) return null;
        reading.countDown();
      }
    } catch (IllegalStateException closed) {
      return closed.getClass();
    }
  }

  // On 21, closing fails while an access is under way.
  static void close(Arena arena) {
    while (arena.scope().isAlive()) {
      try {
        arena.close();
      } catch (IllegalStateException inUse) {
        Thread.yield();
      }
    }
  }

  public static void main(String[] args) throws Exception {
    try (ExecutorService readers = Executors.newSingleThreadExecutor()) {
      for (int round = 0; round < 10; round++) {
        Arena arena = Arena.ofShared();
        MemorySegment segment = arena.allocate(SIZE, 8);
        CountDownLatch reading = new CountDownLatch(200);
        boolean copies = round % 3 == 2;
        Future<Class<?>> outcome = readers.submit(() -> readUntilClosed(segment, reading, copies));
        reading.await();
        close(arena);
        System.out.println(outcome.get());
      }
    }
  }
}

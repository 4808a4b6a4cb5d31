// Errors in compiled code are those of the interpreter, and leave the VM usable.
// options: -Xmx64m
// fermata: -Xbatch
// fermata: -Xcomp -XX:CompileCommand=compileonly,Failures::*
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.*;

public class Failures {
  int field;

  synchronized int recurse(int depth, int limit) { return depth == limit ? 0 : recurse(depth + 1, limit) + 1; }

  // Each frame catches the error, and so is deoptimized with no stack to spare.
  static int catchAndThrow(int depth, int limit) {
    try {
      return depth == limit ? 0 : catchAndThrow(depth + 1, limit) + 1;
    } catch (StackOverflowError e) {
      if (depth > 0) throw e;
      return -1;
    }
  }

  static int fail(int kind, Object object, Object[] array, int number) {
    return switch (kind) {
      case 0 -> ((Failures) object).field;
      case 1 -> (array[number] = object).hashCode() * 0;
      case 2 -> new long[number].length;
      case 3 -> 7 / number;
      default -> new int[number][number].length;
    };
  }

  static void report(int kind, Object object, Object[] array, int number) {
    for (int i = 0; i < 20_000; i++) fail(kind, new Failures(), new Object[2], 1);
    try {
      fail(kind, object, array, number);
    } catch (RuntimeException | OutOfMemoryError e) {
      System.out.println(e + (e instanceof Error ? "" : " at " + e.getStackTrace()[0]));
    }
  }

  static long sum(MappedByteBuffer buffer) {
    long sum = 0;
    for (int i = 0; i < 1 << 16; i += 8) sum += buffer.getLong(i);
    return sum;
  }

  static void readTruncatedFile() throws Exception {
    try (FileChannel file = FileChannel.open(Files.write(Path.of("mapped"), new byte[1 << 16]), StandardOpenOption.READ, StandardOpenOption.WRITE)) {
      MappedByteBuffer buffer = file.map(FileChannel.MapMode.READ_ONLY, 0, 1 << 16);
      for (int i = 0; i < 100; i++) sum(buffer);
      file.truncate(0);
      try {
        sum(buffer);
        // HotSpot throws it only at its next chance.
        for (int i = 0; i < 100; i++) Thread.yield();
      } catch (InternalError e) {
        System.out.println("the truncated file gives " + e.getClass());
      }
    }
  }

  public static void main(String[] args) throws Exception {
    Failures failures = new Failures();
    for (int i = 0; i < 100; i++) {
      failures.recurse(0, 100);
      catchAndThrow(0, 100);
    }
    try {
      failures.recurse(0, -1);
    } catch (StackOverflowError e) {
      System.out.println(e.getStackTrace()[5] + " " + e.getStackTrace().length + " " + Thread.holdsLock(failures));
    }
    System.out.println(catchAndThrow(0, -1) + " " + failures.recurse(0, 2000));
    report(0, null, null, 0);
    report(0, "text", null, 0);
    report(1, failures, new String[2], 1);
    report(1, failures, new Object[2], -1);
    report(2, null, null, -5);
    report(2, null, null, 1 << 28);
    report(3, null, null, 0);
    report(4, null, null, -1);
    readTruncatedFile();
  }
}

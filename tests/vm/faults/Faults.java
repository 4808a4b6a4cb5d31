import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32;
import sun.misc.Unsafe;

/** Faults NAME: brings one fault about, and says how it showed. */
public class Faults {
  static native void refuseThreads();
  static native void refuseMappings();
  static native void refuseMembarrier();
  static native void exhaustMalloc();
  static native void writeTo(long address);
  static native int recurse(int depth);

  static volatile Object sink;

  static void attempt(String label, Report.Statement statement) {
    Report.kind(label, () -> {
      statement.run();
      return "done";
    });
  }

  /** Needs the compiler, young collections with their helpers, a marking, monitors and a full collection. */
  static void work() throws InterruptedException {
    List<long[]> kept = new ArrayList<>();
    for (int i = 0; i < 1_000_000; i++) {
      if (i % 200_000 == 0) kept.clear();
      kept.add(new long[10]);
    }
    synchronized (kept) {
      kept.wait(1);
    }
    System.gc();
    System.out.println("kept " + kept.size() + " amid " + (Thread.getAllStackTraces().isEmpty() ? "no" : "other") + " threads");
  }

  static void startRivals() {
    Waits.start("in native", () -> {
      for (;;) sink = Runtime.getRuntime().availableProcessors() + StrictMath.sin(System.nanoTime());
    });
    Waits.start("allocating", () -> {
      for (;;) sink = new byte[1000];
    });
  }

  static long sum(ByteBuffer buffer) {
    long sum = 0;
    for (int i = 0; i < buffer.capacity(); i += 8) sum += buffer.getLong(i) + buffer.get(i);
    return sum;
  }

  static void truncated() throws IOException {
    try (FileChannel file = FileChannel.open(Path.of("mapped"), StandardOpenOption.CREATE, StandardOpenOption.READ,
        StandardOpenOption.WRITE)) {
      MappedByteBuffer buffer = file.map(FileChannel.MapMode.READ_WRITE, 0, 1 << 20);
      for (int i = 0; i < 5; i++) sink = sum(buffer);
      file.truncate(4096);
      attempt("read", () -> sum(buffer));
      attempt("write", () -> buffer.putInt(100_000, 1));
      attempt("short copy", () -> buffer.get(100_000, new byte[100]));
      attempt("long copy", () -> buffer.put(0, new byte[500_000]));
      attempt("compare", () -> sink = buffer.compareTo(buffer.duplicate()));
      attempt("checksum", () -> new CRC32().update(buffer.duplicate()));
      attempt("load", buffer::load);
    }
  }

  static void writeThrough(Unsafe unsafe, Object base, long offset) {
    unsafe.putLong(base, offset, 1);
  }

  static void crashInCompiledCode() throws ReflectiveOperationException {
    Field field = Unsafe.class.getDeclaredField("theUnsafe");
    field.setAccessible(true);
    Unsafe unsafe = (Unsafe) field.get(null);
    long[] array = new long[1];
    // The last round's address is wild, and no branch leads to it that the compiler could leave out.
    for (long i = 0; ; i++) writeThrough(unsafe, array, Unsafe.ARRAY_LONG_BASE_OFFSET - (i / 100_000 << 46));
  }

  public static void main(String[] arguments) throws Exception {
    Checks.checkVm();
    System.loadLibrary("fault_tests");
    switch (arguments[0]) {
      case "threads" -> {
        refuseThreads();
        attempt("start", () -> new Thread().start());
        work();
      }
      case "mappings" -> {
        attempt("before", () -> sink = Thread.getAllStackTraces());
        refuseMappings();
        attempt("start", () -> new Thread().start());
        work();
      }
      case "malloc" -> {
        exhaustMalloc();
        work();
      }
      case "membarrier" -> {
        startRivals();
        refuseMembarrier();
        work();
      }
      case "work" -> {
        startRivals();
        work();
      }
      case "exit" -> {
        startRivals();
        for (int i = 0; i < 2; i++) Waits.start("collecting", () -> { for (;;) System.gc(); });
        Waits.start("dumping", () -> { for (;;) sink = Thread.getAllStackTraces(); });
        System.gc();
        if (arguments[1].equals("exit")) System.exit(7);
        if (arguments[1].equals("halt")) Runtime.getRuntime().halt(7);
      }
      case "heap" -> {
        for (int i = 0; i < 2; i++) attempt("allocate", () -> sink = new long[1 << 28]);
      }
      case "truncated" -> truncated();
      case "crash" -> {
        Waits.until(Waits.start("the sleeper \u540d", () -> Thread.sleep(Long.MAX_VALUE)), Thread.State.TIMED_WAITING, "sleep");
        System.gc();
        writeTo(16);
      }
      case "crash-compiled" -> crashInCompiledCode();
      case "crash-deep" -> recurse(0);
      default -> throw new IllegalArgumentException(arguments[0]);
    }
  }
}

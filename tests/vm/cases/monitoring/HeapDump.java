// A dump has the sizes, values and roots that HotSpot's has.
// fermata:
// fermata: -Xint
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.*;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;

public class HeapDump {
  static class Base {
    byte small = -3;
    long wide = 1L << 40;
  }

  static class Sample extends Base {
    static short count = 7;
    static double ratio = 0.5;
    boolean flag = true;
    char letter = 'x';
    float real = 1.5f;
    int narrow = -9;
    Object reference = this;
  }

  static class Empty {}

  static Object sample = new Sample(), empty = new Empty();
  // Each is larger than a segment.
  static long[] numbers = new long[300_000];
  static Object[] objects = new Object[200_000];

  static Object dumpWhileHolding(Object held) throws Exception {
    ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap("heap.hprof", true);
    return held;
  }

  public static void main(String[] arguments) throws Exception {
    numbers[numbers.length - 1] = 42;
    objects[objects.length - 1] = sample;
    dumpWhileHolding(empty);
    Report.kind("again", () -> dumpWhileHolding(null));
    Path file = Path.of("heap.hprof");
    System.out.println(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)));

    Hprof dump = new Hprof(Files.readAllBytes(file));
    for (String name : "HeapDump$Base HeapDump$Sample HeapDump$Empty java/lang/Object java/lang/String [J".split(" "))
      System.out.println(name + " has instances of " + dump.named(name).instanceSize());
    Map<String, Long> statics = dump.named("HeapDump").statics(), fields = dump.fieldsOf(statics.get("sample"));
    System.out.println(fields.remove("reference").equals(statics.get("sample")) + " " + fields);
    System.out.println(dump.named("HeapDump$Sample").statics().get("count") + " "
        + Double.longBitsToDouble(dump.named("HeapDump$Sample").statics().get("ratio")));
    ByteBuffer longs = dump.arrays.get(statics.get("numbers")), ids = dump.arrays.get(statics.get("objects"));
    System.out.println(longs.limit() + " " + longs.getLong(longs.limit() - 8) + " " + ids.limit() + " "
        + (ids.getLong(ids.limit() - 8) == statics.get("sample")));
    System.out.println("held by " + dump.holdingMethods.get(statics.get("empty")));
    dump.instances.keySet().forEach(dump::fieldsOf);
    System.out.println("roots exist " + dump.roots.stream().allMatch(id -> id == 0 || dump.has(id)));
  }
}

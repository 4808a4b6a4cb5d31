// Work that takes milliseconds in one call, for -XX:SafepointBudgetMicros to watch.
// Usage: Bulk LIBRARY [stall]
import java.math.BigInteger;
import java.nio.*;
import java.util.Arrays;
import java.util.zip.*;

public class Bulk {
  static final int SIZE = 48 << 20;

  static native void spinInsideVm(int[] array);
  static native String copyThroughC(String text);
  static native long newFaultingPage();
  static native void awaitFault();
  static native void endFault();

  public static void primitiveArrays() {
    byte[] bytes = new byte[SIZE];
    bytes[SIZE - 1] = 7;
    byte[] copy = bytes.clone();
    System.arraycopy(copy, 1, bytes, 0, SIZE - 1);
    Cases.check(bytes[SIZE - 2] == 7 && copy[SIZE - 1] == 7, "the copies are right");
    int[][] matrix = new int[2000][2000];
    Cases.check(matrix[1999][1999] == 0, "a new matrix is zero");
  }

  public static void referenceArrays() {
    Object[] objects = new Object[SIZE / 8];
    objects[0] = "first";
    System.arraycopy(objects, 0, objects, 1, objects.length - 1);
    String[] strings = Arrays.copyOf(objects.clone(), objects.length, String[].class);
    Cases.check(strings[1] == "first" && strings[2] == null, "the copies are right");
  }

  public static void buffers() {
    ByteBuffer direct = ByteBuffer.allocateDirect(SIZE);
    int[] ints = new int[SIZE / 4];
    ints[ints.length - 1] = 0x01020304;
    direct.asIntBuffer().put(ints);
    byte[] bytes = new byte[SIZE], few = new byte[10_000];
    direct.get(0, bytes).get(SIZE - few.length, few);
    Cases.check(bytes[SIZE - 1] == 4 && few[few.length - 4] == 1, "the bytes are swapped");
  }

  public static void checksumsAndCompression() {
    byte[] bytes = new byte[SIZE / 4];
    Checksum sum = new CRC32();
    sum.update(bytes);
    Deflater deflater = new Deflater(1);
    deflater.setInput(bytes);
    deflater.finish();
    Cases.check(deflater.deflate(new byte[bytes.length]) > 0 && sum.getValue() != 0, "both have results");
  }

  public static void strings() {
    String text = "x".repeat(SIZE / 2), twin = copyThroughC(text);
    Cases.check(text.intern() == text && twin.intern() == text, "long strings are interned");
    for (int number = 0; number < 200_000; number++) Integer.toString(number).intern();
  }

  public static void arithmetic() {
    BigInteger large = BigInteger.ONE.shiftLeft(100_000).subtract(BigInteger.ONE);
    Cases.check(large.multiply(large).bitLength() == 200_000, "the product has its size");
  }

  // The internal class's constant is an int in some releases, and a long in others.
  static void copyFrom(long address, int size) {
    jdk.internal.misc.Unsafe.getUnsafe().copyMemory(null, address, new byte[size], sun.misc.Unsafe.ARRAY_BYTE_BASE_OFFSET, size);
  }

  // The world stops while a read of one page, as of a mapped file, waits in its fault. The last is by compiled code.
  public static void faultOutsideTheHeap() throws Exception {
    jdk.internal.misc.Unsafe unsafe = jdk.internal.misc.Unsafe.getUnsafe();
    long present = unsafe.allocateMemory(100);
    for (int size : new int[] {1, 100, 20}) {
      for (int i = 0; size == 20 && i < 200_000; i++) copyFrom(present, size);
      long page = newFaultingPage();
      Thread reader = Waits.start("reader", () -> {
        if (size == 1) unsafe.getByte(page);
        else copyFrom(page, size);
      });
      awaitFault();
      System.gc();
      endFault();
      reader.join();
    }
  }

  public static void main(String[] arguments) throws Exception {
    System.load(arguments[0]);
    if (arguments.length > 1) {
      spinInsideVm(new int[4]);
    } else {
      Cases.run(Bulk.class);
    }
  }
}

// The JDK's methods that the VM runs as C++, at sizes around each of their limits and with wrong arguments.
// options: -XX:-OmitStackTraceInFastThrow
// fermata: -Xbatch -XX:CompileThreshold=20
// fermata: -Xbatch -XX:CompileThreshold=20 -XX:+SafepointALot -XX:+MarkALot -Xmn1m
// labels: slow
import static java.nio.charset.StandardCharsets.*;

import java.lang.reflect.Array;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.zip.*;

public class Routines {
  static final int[] SIZES = {0, 1, 2, 7, 8, 9, 31, 32, 33, 70, 128, 129, 255, 257, 600, 2047, 2050, 4097, 16_384, 16_385, 20_000};
  static final Random RANDOM = new Random(1);

  static int size() { return SIZES[RANDOM.nextInt(RANDOM.nextInt(4) == 0 ? SIZES.length : 12)]; }

  static int place(int size) { return RANDOM.nextInt(size + 3) - 1; }

  static byte[] bytes(int size) {
    byte[] bytes = new byte[size];
    RANDOM.nextBytes(bytes);
    return bytes;
  }

  static String text(int size) {
    char[] characters = new char[size];
    for (int i = 0; i < size; i++) characters[i] = (char) ('a' + RANDOM.nextInt(2));
    if (size > 0) characters[RANDOM.nextInt(size)] = "bcé日".charAt(RANDOM.nextInt(4));
    return new String(characters);
  }

  static void test(String name, Callable<Object> round) {
    int digest = 0;
    for (int i = 0; i < 1500; i++) {
      try {
        digest = digest * 31 + Arrays.deepHashCode(new Object[] {round.call()});
      } catch (Exception e) {
        digest = digest * 31 + e.toString().hashCode();
      }
    }
    System.out.println(name + " " + digest);
  }

  static Object copy() {
    int size = size();
    Object[] arrays = {bytes(size), bytes(size), RANDOM.longs(size).toArray(), RANDOM.ints(size).boxed().toArray(),
                       RANDOM.ints(size).boxed().toArray(Integer[]::new), new String[size], "no array", null};
    int from = RANDOM.nextInt(arrays.length), to = RANDOM.nextBoolean() ? from : RANDOM.nextInt(arrays.length);
    System.arraycopy(arrays[from], place(size / 3), arrays[to], place(size / 3), place(size));
    return arrays;
  }

  static Object fill() {
    int size = size(), from = place(size / 2), to = place(size);
    boolean[] flags = new boolean[size];
    char[] characters = new char[size];
    float[] floats = new float[size];
    long[] longs = new long[size];
    Arrays.fill(characters, (char) RANDOM.nextInt());
    Arrays.fill(floats, RANDOM.nextFloat());
    Arrays.fill(longs, from, to, RANDOM.nextLong());
    Arrays.fill(flags, from, to, true);
    return new Object[] {flags.clone(), characters.clone(), floats, longs.clone()};
  }

  static Object mismatch() {
    int[] one = RANDOM.ints(size()).toArray(), other = one.clone();
    byte[] left = bytes(size() + 1), right = left.clone();
    right[RANDOM.nextInt(right.length)] ^= RANDOM.nextInt(2) << RANDOM.nextInt(8);
    if (one.length > 0) other[RANDOM.nextInt(one.length)] ^= RANDOM.nextInt(2) << RANDOM.nextInt(32);
    ByteBuffer direct = ByteBuffer.allocateDirect(left.length).put(left).flip();
    return List.of(Arrays.mismatch(one, other), Arrays.compare(left, right), direct.mismatch(ByteBuffer.wrap(right)));
  }

  static Object search() {
    String text = text(size()), wanted = text(RANDOM.nextInt(3) == 0 ? size() : RANDOM.nextInt(9));
    String twin = text.substring(0, RANDOM.nextInt(text.length() + 1)) + wanted;
    return List.of(text.indexOf(wanted), twin.indexOf(wanted, place(text.length())), new StringBuilder(twin).indexOf(wanted),
        text.indexOf('c', place(text.length())), text.indexOf('é'), text.compareTo(twin), text.equals(twin), text.equals(new String(text.toCharArray())));
  }

  static Object encode() {
    String text = text(size());
    char[] part = new char[size()];
    Object[] results = {text.getBytes(UTF_8), new String(text.getBytes(ISO_8859_1), UTF_8), text + "日", (text + "日").substring(0, text.length()), part};
    if (RANDOM.nextBoolean()) text.getChars(place(2), place(text.length()), part, place(2));
    return results;
  }

  static Object multiply() {
    BigInteger one = new BigInteger(RANDOM.nextInt(4400), RANDOM), other = BigInteger.ONE.shiftLeft(RANDOM.nextInt(2600)).subtract(BigInteger.ONE);
    return List.of(one.multiply(other), one.multiply(one), other.pow(2), one.modPow(BigInteger.valueOf(17), other.setBit(0)));
  }

  static Object digest() throws Exception {
    byte[] bytes = bytes(size());
    List<Object> sums = new ArrayList<>();
    for (Checksum sum : List.of(new CRC32(), new CRC32C(), new Adler32())) {
      sum.update(RANDOM.nextInt());
      sum.update(ByteBuffer.allocateDirect(bytes.length).put(bytes).position(bytes.length / 3));
      sum.update(bytes, bytes.length / 4, bytes.length / 2);
      sums.add(sum.getValue());
    }
    return new Object[] {sums, MessageDigest.getInstance(RANDOM.nextBoolean() ? "SHA-256" : "SHA-224").digest(bytes)};
  }

  static Object classes() {
    Class<?>[] all = {int.class, void.class, Object.class, Number.class, Integer.class, Comparable.class, int[].class, Object[].class, Integer[].class, null};
    Class<?> one = all[RANDOM.nextInt(all.length - 1)], other = all[RANDOM.nextInt(all.length)];
    Object array = Array.newInstance(other, place(size()));
    return List.of(one.isArray(), one.isPrimitive(), one.isInterface(), one.isAssignableFrom(other), one.isInstance(array), one.isInstance(5),
        array.getClass().getName(), Array.getLength(array), array.hashCode() == System.identityHashCode(array));
  }

  // Two libraries may differ in the last place, so those results are compared as floats.
  static Object math() {
    double[] edges = {0, -0.0, 1, -1, 0.5, -0.5, 2.5, 3, -2, 1e300, Double.MIN_VALUE, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY};
    double x = edges[RANDOM.nextInt(edges.length)], y = edges[RANDOM.nextInt(edges.length)];
    return List.of(Math.floor(x), Math.ceil(x), Math.rint(x), Math.fma(x, y, 0.1), Math.fma((float) x, (float) y, 0.1f), (float) Math.pow(x, y),
        (float) Math.sin(x), (float) Math.cos(x), (float) Math.tan(x), (float) Math.exp(x), (float) Math.log(x),
        (float) Math.log10(x));
  }

  static Object strictMath() {
    double x = RANDOM.nextGaussian(), y = RANDOM.nextGaussian();
    return new double[] {StrictMath.atan2(x, y), StrictMath.acos(x), StrictMath.asin(x), StrictMath.atan(x), StrictMath.cos(x),
        StrictMath.cosh(x), StrictMath.expm1(x), StrictMath.log(x), StrictMath.log10(x), StrictMath.log1p(x), StrictMath.sin(x),
        StrictMath.sinh(x), StrictMath.tan(x), StrictMath.tanh(x)};
  }

  public static void main(String[] args) {
    test("copy", Routines::copy);
    test("fill", Routines::fill);
    test("mismatch", Routines::mismatch);
    test("search", Routines::search);
    test("encode", Routines::encode);
    test("multiply", Routines::multiply);
    test("digest", Routines::digest);
    test("classes", Routines::classes);
    test("math", Routines::math);
    test("strict math", Routines::strictMath);
  }
}

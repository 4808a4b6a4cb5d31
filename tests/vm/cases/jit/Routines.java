// The JDK's methods that the VM runs as C++, at sizes around each of their limits and with wrong arguments.
// fermata: -Xbatch -XX:CompileThreshold=20
// fermata: -Xbatch -XX:CompileThreshold=20 -XX:TieredStopAtLevel=1
// fermata: -Xbatch -XX:CompileThreshold=20 -XX:+SafepointALot -XX:+MarkALot -Xmn1m
// labels: slow
import static java.nio.charset.StandardCharsets.*;

import java.lang.reflect.Array;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.security.MessageDigest;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.zip.*;

public class Routines {
  static final int[] SIZES = {0, 1, 2, 7, 8, 9, 15, 16, 17, 31, 32, 33, 70, 128, 129, 255, 257, 600, 2047, 2050, 4097, 16_384, 16_385, 20_000};
  static final Random RANDOM = new Random(1);

  static int size() { return SIZES[RANDOM.nextInt(RANDOM.nextInt(4) == 0 ? SIZES.length : 15)]; }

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
    short[] shorts = new short[size];
    Arrays.fill(shorts, from, to, (short) RANDOM.nextInt());
    return new Object[] {shorts, flags.clone(), characters.clone(), floats, longs.clone()};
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
    byte[] latin = text.getBytes(ISO_8859_1);
    int start = RANDOM.nextInt(latin.length + 1);
    results[1] += new String(latin, start, RANDOM.nextInt(latin.length - start + 1), US_ASCII);
    if (RANDOM.nextBoolean()) text.getChars(place(2), place(text.length()), part, place(2));
    return results;
  }

  static Object multiply() {
    BigInteger one = new BigInteger(RANDOM.nextInt(4400), RANDOM), other = BigInteger.ONE.shiftLeft(RANDOM.nextInt(2600)).subtract(BigInteger.ONE);
    return List.of(one.multiply(other), one.multiply(one), other.pow(2), one.modPow(BigInteger.valueOf(17), other.setBit(0)));
  }

  // Runs of ones and zeros make long carries.
  static BigInteger number(int bits) {
    BigInteger random = new BigInteger(bits, RANDOM);
    return RANDOM.nextBoolean() ? random : BigInteger.ONE.shiftLeft(bits).subtract(random.shiftRight(RANDOM.nextInt(bits + 1)));
  }

  static Object longNumbers() {
    BigInteger wide = number(8 * size()), narrow = number(RANDOM.nextInt(2600));
    return List.of(wide.multiply(narrow), narrow.multiply(wide), wide.shiftLeft(RANDOM.nextInt(70)), wide.negate().shiftRight(RANDOM.nextInt(70)));
  }

  static Object power() {
    int[] widths = {2, 32, 33, 64, 65, 521, 1024, 2048, 2560, 2561, 4096, 16_384, 16_385};
    int bits = widths[RANDOM.nextInt(RANDOM.nextInt(20) == 0 ? widths.length : 10)];
    BigInteger modulus = number(bits).setBit(0), base = RANDOM.nextInt(5) == 0 ? modulus.subtract(BigInteger.ONE) : number(RANDOM.nextInt(bits + 40));
    return base.modPow(number(RANDOM.nextInt(40)), modulus);
  }

  static Object base64() {
    int kind = RANDOM.nextInt(3);
    Base64.Encoder encoder = List.of(Base64.getEncoder(), Base64.getUrlEncoder(), Base64.getMimeEncoder()).get(kind);
    Base64.Decoder decoder = List.of(Base64.getDecoder(), Base64.getUrlDecoder(), Base64.getMimeDecoder()).get(kind);
    byte[] letters = (RANDOM.nextBoolean() ? encoder : encoder.withoutPadding()).encode(bytes(size() + RANDOM.nextInt(30)));
    if (letters.length > 0 && RANDOM.nextInt(3) == 0) letters[RANDOM.nextInt(letters.length)] = (byte) RANDOM.nextInt();
    byte[] roomy = bytes(letters.length);
    return new Object[] {letters, decoder.decode(letters), decoder.decode(letters, roomy), roomy};
  }

  // The two bytes of a wide character must not match across neighbours, nor its low byte alone.
  static Object searchWide() {
    StringBuilder builder = new StringBuilder();
    for (int size = size() + 1; size > 0; size--) builder.append("aaa\u6100\u6161\u00e9".charAt(RANDOM.nextInt(RANDOM.nextInt(9) == 0 ? 6 : 3)));
    String text = builder.toString();
    int start = RANDOM.nextInt(text.length());
    String wanted = text.substring(start, Math.min(text.length(), start + size())), narrow = "a".repeat(size());
    return List.of(text.indexOf(wanted), text.indexOf(wanted, place(text.length())), builder.indexOf(wanted + '\0'), text.indexOf(narrow),
        text.indexOf(narrow + "éa", place(start)), text.indexOf('\u6100', place(start)), text.indexOf('é'), text.indexOf(-1), text.indexOf(0),
        narrow.indexOf("a".repeat(RANDOM.nextInt(40)) + "ba"), narrow.compareTo(narrow + text), (narrow + text).compareTo(narrow + "é"), text.compareTo(narrow));
  }

  static Object encoders() {
    Charset charset = List.of(US_ASCII, ISO_8859_1, UTF_8).get(RANDOM.nextInt(3));
    String text = text(size());
    CharBuffer in = CharBuffer.wrap(text.toCharArray()).position(RANDOM.nextInt(text.length() / 4 + 1));
    ByteBuffer out = ByteBuffer.wrap(bytes(size() + 3)).position(RANDOM.nextInt(4));
    return new Object[] {charset.newEncoder().encode(in, out, true).toString(), in.position(), out.position(), out.array(), text.getBytes(charset)};
  }

  static Object checkedCopy() {
    Object[] from = RANDOM.ints(size() + 1).mapToObj(value -> value % 5 == 0 ? null : value % 3 == 0 ? (Object) (long) value : (Object) value).toArray();
    if (RANDOM.nextBoolean()) from[RANDOM.nextInt(from.length)] = "no number";
    Number[] to = new Number[from.length + 2];
    try {
      System.arraycopy(from, 0, to, RANDOM.nextInt(3), from.length);
    } catch (ArrayStoreException e) {
      return new Object[] {to, e.getMessage()};
    }
    return new Object[] {to.clone(), Arrays.copyOfRange(from, place(from.length), from.length + 1, Number[].class)};
  }

  @SuppressWarnings("unchecked")
  static Object copyOf() {
    Object[] from = RANDOM.ints(size()).boxed().toArray(RANDOM.nextBoolean() ? Object[]::new : Integer[]::new);
    Class<Object[]> type = (Class<Object[]>) List.of(Object[].class, Number[].class, Integer[].class, String[].class).get(RANDOM.nextInt(4));
    Object[] copy = RANDOM.nextBoolean() ? Arrays.copyOf(from, size(), type) : Arrays.copyOfRange(from, RANDOM.nextInt(from.length + 1), size(), type);
    return new Object[] {copy, copy.getClass().getName()};
  }

  static Object equal() {
    byte[] left = bytes(size()), right = RANDOM.nextInt(9) == 0 ? null : Arrays.copyOf(left, RANDOM.nextInt(9) == 0 ? size() : left.length);
    char[] one = text(size() + 1).toCharArray(), other = one.clone();
    other[RANDOM.nextInt(other.length)] ^= RANDOM.nextInt(2) << RANDOM.nextInt(16);
    int[] words = new int[left.length / 4];
    ByteBuffer.wrap(left).order(java.nio.ByteOrder.nativeOrder()).asIntBuffer().get(words);
    return new Object[] {Arrays.equals(left, right), Arrays.equals(right, right), Arrays.equals(one, other), words};
  }

  static class Plain {
    byte small = (byte) RANDOM.nextInt();
    long wide = RANDOM.nextLong();
    Object text = text(3);

    Object copy() throws CloneNotSupportedException {
      Plain copy = (Plain) clone();
      return List.of(copy != this, copy.small, copy.wide, copy.text == text, copy.getClass().getName(), Thread.holdsLock(this), Thread.holdsLock(copy));
    }
  }

  protected static final class Copyable extends Plain implements Cloneable {}

  static Object cloned() throws Exception {
    Plain original = RANDOM.nextInt(9) == 0 ? new Plain() : new Copyable();
    synchronized (RANDOM.nextBoolean() ? original : RANDOM) {
      return original.copy();
    }
  }

  static Object modifiers() {
    Runnable lambda = () -> {};
    Class<?>[] all = {int.class, Object.class, Integer.class, Map.Entry.class, Map.class, Copyable.class, Copyable[].class, int[].class, lambda.getClass(), new Object() {}.getClass()};
    Class<?> one = all[RANDOM.nextInt(all.length)];
    return List.of(one.getModifiers(), String.valueOf(one.getSuperclass()), one.isHidden());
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
        Number.class.isAssignableFrom(one), Object.class.isAssignableFrom(one), Comparable.class.isAssignableFrom(one),
        int.class.isAssignableFrom(one), Object[].class.isAssignableFrom(one), one.isAssignableFrom(one), one.isAssignableFrom(int.class),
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
    test("long numbers", Routines::longNumbers);
    test("power", Routines::power);
    test("Base64", Routines::base64);
    test("search wide", Routines::searchWide);
    test("encoders", Routines::encoders);
    test("checked copy", Routines::checkedCopy);
    test("copyOf", Routines::copyOf);
    test("equal", Routines::equal);
    test("cloned", Routines::cloned);
    test("modifiers", Routines::modifiers);
    test("digest", Routines::digest);
    test("classes", Routines::classes);
    test("math", Routines::math);
    test("strict math", Routines::strictMath);
  }
}

// Leaves on every short length, at offsets that overlap and that lie out of range.
//
// Each case first gets only arguments that its leaf takes, so the compiled code has no other way. The rest then
// makes that code trap, and its successor decline.
// options: -XX:-OmitStackTraceInFastThrow
// fermata: -Xbatch -XX:CompileThreshold=20 -XX:TieredStopAtLevel=1
// fermata: -Xbatch -XX:CompileThreshold=20 -XX:Tier4InvocationThreshold=100 -XX:-UseCompressedOops
// fermata: -Xbatch -XX:CompileThreshold=20 -XX:Tier4InvocationThreshold=100 -XX:+SafepointALot -XX:+MarkALot -Xmn1m
// labels: slow
import static java.nio.charset.StandardCharsets.*;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.zip.*;

public class ShortRuns {
  interface Case {
    Object run(int size, int from, int to);
  }

  static final int LONGEST = 170, ROOM = 40;
  static final Random RANDOM = new Random(1);
  static final byte[] CONSTANT = bytes(11);
  static final Object[] OLD = new Object[20_000];
  static final ByteBuffer DIRECT = ByteBuffer.allocateDirect(48_000).alignedSlice(4096);

  static int outcome(Case each, int size, int from, int to) {
    try {
      return Arrays.deepHashCode(new Object[] {each.run(size, from, to)});
    } catch (RuntimeException e) {
      return e.getClass().getName().hashCode();
    }
  }

  static void test(String name, Case each) {
    int digest = 0;
    for (int round = 0; round < 12 * LONGEST; round++) {
      boolean isOdd = round > 5 * LONGEST && RANDOM.nextInt(6) == 0;
      int size = isOdd && RANDOM.nextInt(8) == 0 ? 4000 * RANDOM.nextInt(6) + RANDOM.nextInt(500) : round % LONGEST;
      int from = RANDOM.nextInt(ROOM), to = RANDOM.nextInt(ROOM);
      if (isOdd) from += ROOM * (RANDOM.nextInt(3) - 1);
      if (isOdd) to += ROOM * (RANDOM.nextInt(3) - 1);
      digest = digest * 31 + outcome(each, size, from, to);
    }
    System.out.println(name + " " + digest);
  }

  static byte[] bytes(int size) {
    byte[] bytes = new byte[size];
    RANDOM.nextBytes(bytes);
    return bytes;
  }

  static Object[] numbers(Object[] array) {
    for (int i = 0; i < array.length; i++) array[i] = i % 7 == 3 ? null : (Object) (1000 + i);
    return array;
  }

  static String text(int size, String letters) {
    char[] characters = new char[size];
    for (int i = 0; i < size; i++) characters[i] = letters.charAt(RANDOM.nextInt(letters.length()));
    return new String(characters);
  }

  // Compiled code must not take an element from before the copy for one after it.
  static Object unknownArrays(int size, int from, int to) {
    long[] longs = RANDOM.longs(size + ROOM).toArray();
    Object array = size % 2 == 0 ? longs : bytes(size + ROOM);
    long before = longs[20];
    System.arraycopy(array, from, array, to, size);
    return new Object[] {array, before - longs[20]};
  }

  static Object references(int size, int from, int to) {
    Object[] array = numbers(new Integer[size + ROOM]);
    Object before = array[20];
    System.arraycopy(array, from, array, to, size);
    Object after = array[20];
    System.arraycopy(array, from, OLD, to, Math.min(size, 300));
    return new Object[] {array, before, after, Arrays.copyOf(OLD, 340), Arrays.copyOfRange(array, from, size + ROOM + to), array.clone()};
  }

  static Object checked(int size, int from, int to) {
    Object[] source = numbers(new Object[size + ROOM]);
    if (to >= ROOM || size > 1000) source[RANDOM.nextInt(source.length)] = "no number";
    Number[] target = new Number[size + 2 * ROOM];
    try {
      System.arraycopy(source, from, target, to, size);
    } catch (ArrayStoreException e) {
      return new Object[] {target, e.getMessage()};
    }
    return target;
  }

  static Object constantLengths(int size, int from, int to) {
    byte[] array = bytes(ROOM + 32), one = new byte[1];
    int before = array[20];
    System.arraycopy(array, from, array, to, 0);
    System.arraycopy(array, to, one, 0, 1);
    System.arraycopy(array, to, array, from, 3);
    System.arraycopy(array, from, array, to, 7);
    System.arraycopy(array, to, array, from, 8);
    System.arraycopy(array, from, array, to, 21);
    System.arraycopy(array, to, array, from, 32);
    System.arraycopy(CONSTANT, from % 7 == 0 ? 1 : 0, array, to, size % 3 == 0 ? size % 12 : CONSTANT.length);
    StringBuilder builder = new StringBuilder().append("a").append("").append("item ").append(size).append(size % 9 == 0 ? "日本" : "é");
    return new Object[] {array, one[0], before - array[20], builder.append("a text of more than sixteen").toString(), new StringBuilder().append("日").append("ab").toString()};
  }

  static Object filled(int size, int from, int to) {
    byte[] bytes = new byte[size + ROOM];
    float[] floats = new float[size + ROOM];
    double[] doubles = new double[size + ROOM];
    double before = bytes[20] + floats[20] + doubles[20];
    Arrays.fill(bytes, from, from + size, (byte) -to);
    Arrays.fill(floats, from, from + size, to / 3f);
    Arrays.fill(doubles, to, to + size, from == 0 ? -0.0 : from / 3.0);
    return new Object[] {before, bytes[20], floats[20], doubles[20], bytes.clone(), floats.clone(), doubles};
  }

  static Object compared(int size, int from, int to) {
    byte[] one = bytes(size + ROOM), other = bytes(size + ROOM);
    System.arraycopy(one, from, other, to, size);
    if (size > 0 && RANDOM.nextBoolean()) other[to + RANDOM.nextInt(size)] ^= 1 << RANDOM.nextInt(8);
    byte[] left = Arrays.copyOfRange(one, from, from + size), right = Arrays.copyOfRange(other, to, to + size);
    String narrow = new String(left, ISO_8859_1), twin = new String(right, ISO_8859_1);
    return List.of(Arrays.mismatch(one, from, from + size, other, to, to + size), Arrays.equals(left, right), narrow.equals(twin),
        narrow.compareTo(twin), (narrow + "日").compareTo(twin + "本"), narrow.compareTo(twin + "日"), (narrow + "日").compareTo(twin));
  }

  static Case search(String letters, char rare) {
    return (size, from, to) -> {
      String text = text(size, letters), marked = text + rare + text(Math.abs(to) % 3 * 20, letters), wanted = text(1 + size % 5, letters);
      String part = marked.substring(size - Math.min(size, Math.abs(to)), size + 1);
      return List.of(text.indexOf(rare), marked.indexOf(rare), marked.indexOf(rare, from), text.indexOf(letters.charAt(0), from), text.indexOf(wanted),
          text.indexOf(wanted, from), marked.indexOf(part), text.indexOf(part), marked.indexOf("ab", from), text.indexOf('\0'), text.indexOf("\0"));
    };
  }

  // Literals of each width of comparison, with near misses before them, at each distance from both ends.
  static Object literals(int size, int from, int to) {
    String[] parts = {"a", "ab", "aéb", "axb", "abcd", "axcd", "abcdefg", "abcdxfg", "abcdefgh", "abcdefghijklmnop", "abcdefghxjklmnop", "é"};
    StringBuilder builder = new StringBuilder(text(size % 70, "ab-"));
    for (int i = 0; i < 2; i++) builder.insert(RANDOM.nextInt(builder.length() + 1), parts[RANDOM.nextInt(parts.length)]);
    String text = builder.toString(), piece = text.substring(0, Math.min(text.length(), size % 20));
    int start = from % 9;
    return List.of(text.indexOf("é"), text.indexOf("ab"), text.indexOf("aéb"), text.indexOf("abcd"), text.indexOf("abcdefg"), text.indexOf("abcdefgh"),
        text.indexOf("abcdefghijklmnop"), text.indexOf("\0"), piece.indexOf("aéb"), text.indexOf("abcd", start), builder.indexOf("axb", start),
        text.indexOf('é', start), text.indexOf(size % 256), piece.equals("ab"), "abcdefgh".equals(parts[size % parts.length]), piece.equals(""),
        parts[size % parts.length].equals("abcdefghijklmnop"), piece.equals(new String(piece.toCharArray())));
  }

  // The same for strings that are no constants, of each length up to one more than is compared inline.
  static Object shortSearches(int size, int from, int to) {
    String wanted = text(1 + RANDOM.nextInt(17), "ab\0é"), found = RANDOM.nextInt(4) == 0 ? "" : wanted;
    StringBuilder miss = new StringBuilder(wanted);
    miss.setCharAt(RANDOM.nextInt(miss.length()), 'x');
    StringBuilder builder = new StringBuilder(text(size % 50, "-a"));
    builder.append(RANDOM.nextBoolean() ? miss : "").append(found).append(text(size % 3 * 9, "-b"));
    String text = builder.toString();
    return List.of(text.indexOf(wanted), text.indexOf(wanted, from % 9), builder.indexOf(wanted), found.indexOf(wanted), miss.indexOf(wanted));
  }

  static Object converted(int size, int from, int to) {
    String text = text(size, "ab") + (to % 3 == 0 ? "日" : to % 3 == 1 ? "é" : "c") + text(ROOM - 1, "ab");
    char[] characters = new char[size + ROOM];
    char before = characters[20];
    text.getChars(from, from + size, characters, to);
    return new Object[] {characters[20] - before, new String(characters), new String(text.toCharArray(), from, size), text.getBytes(UTF_8),
        text.getBytes(ISO_8859_1), text.substring(from), new String(text.getBytes(UTF_8), from, size, UTF_8)};
  }

  static Object summed(int size, int from, int to) {
    byte[] bytes = bytes(size + ROOM);
    List<Long> sums = new ArrayList<>();
    for (Checksum sum : List.of(new CRC32(), new CRC32C(), new Adler32())) {
      sum.update(to);
      sum.update(bytes, from, size);
      sums.add(sum.getValue());
    }
    return sums;
  }

  // The places lie around the end of a page.
  static Object direct(int size, int from, int to) {
    int start = 8192 - ROOM - size / 4;
    byte[] in = bytes(size + ROOM), out = new byte[size + ROOM];
    DIRECT.put(start + to, in, from, size);
    DIRECT.put(start + from, DIRECT, start + to, size);
    DIRECT.get(start, out, to, size);
    return new Object[] {out, ByteBuffer.allocateDirect(size).hashCode()};
  }

  static Object reflected(int size, int from, int to) {
    Class<?>[] classes = {int.class, Object.class, Integer.class, Comparable.class, long[].class, List.class, void.class};
    Class<?> type = classes[size % (to < ROOM ? classes.length - 1 : classes.length)];
    Object array = Array.newInstance(type, from < 0 ? from : size);
    return List.of(array.getClass().getName(), Array.getLength(to < 0 ? type : array), String.valueOf(type.getSuperclass()));
  }

  public static void main(String[] args) {
    test("unknown arrays", ShortRuns::unknownArrays);
    test("references", ShortRuns::references);
    test("checked", ShortRuns::checked);
    test("constant lengths", ShortRuns::constantLengths);
    test("filled", ShortRuns::filled);
    test("compared", ShortRuns::compared);
    test("narrow search", search("ab", 'é'));
    test("wide search", search("ab\u6100\u6161", '\u6162'));
    test("literals", ShortRuns::literals);
    test("short searches", ShortRuns::shortSearches);
    test("converted", ShortRuns::converted);
    test("summed", ShortRuns::summed);
    test("direct", ShortRuns::direct);
    test("reflected", ShortRuns::reflected);
  }
}

import static java.nio.charset.StandardCharsets.*;

import java.lang.management.ManagementFactory;
import java.lang.reflect.Array;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetEncoder;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.Objects;
import java.util.Random;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.zip.*;
import javax.crypto.Cipher;
import javax.crypto.spec.*;

/**
 * Times the methods that the JDK marks as candidates for intrinsics, through the public methods that use them.
 *
 * <p>Arguments: a regular expression for the names, and the seconds for each. Prints the name, the best time of
 * one call in nanoseconds, and a checksum, with tabs between them.
 */
public class Intrinsics {
  interface Loop {
    long run(int rounds) throws Exception;
  }

  /** Makes the data, and a loop over them. */
  interface Setup {
    Loop at(int size) throws Exception;
  }

  static final int SHORT = 32, MEDIUM = 1024, LONG = 16 * 1024;
  static final Object[] OBJECTS = {"", 1, new int[0], 2.0, new StringBuilder(), new String[1], 3L, Thread.State.NEW};
  static final Class<?>[] CLASSES = Arrays.stream(OBJECTS).map(Object::getClass).toArray(Class<?>[]::new);
  static final int[] INTS = new Random(1).ints(1024, 0, 30_000).toArray();
  static final double[] DOUBLES = new Random(1).doubles(1024, 0.1, 10).toArray();

  static Pattern filter;
  static long nanosecondsEach;
  static Object escaped;
  static volatile long sink;

  static double bestTime(Loop loop, long nanoseconds, long shortestRun) throws Exception {
    double best = Double.POSITIVE_INFINITY;
    int rounds = 1;
    for (long end = System.nanoTime() + nanoseconds; System.nanoTime() < end || best == Double.POSITIVE_INFINITY; ) {
      long start = System.nanoTime();
      sink += loop.run(rounds);
      long time = System.nanoTime() - start;
      if (time < shortestRun && rounds < 1 << 24) rounds *= 2;
      else best = Math.min(best, (double) time / rounds);
    }
    return best;
  }

  static long processorTimeOfOtherThreads() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos() - ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
  }

  // A JVM uses an intrinsic only once its caller is hot, and long inputs would take seconds to get it there.
  // The compiler may have a backlog from other lines, so warming up goes on while it is busy.
  static void warmUp(Loop loop, Loop brief) throws Exception {
    for (int turn = 0, quietTurns = 0; turn < 4 || quietTurns < 2 && turn < 50; turn++) {
      long before = processorTimeOfOtherThreads();
      bestTime(loop, nanosecondsEach / 50, 0);
      bestTime(brief, nanosecondsEach / 10, 5_000);
      quietTurns = processorTimeOfOtherThreads() - before < nanosecondsEach / 20 ? quietTurns + 1 : 0;
    }
  }

  static void measure(String name, int size, Setup setup) throws Exception {
    if (!filter.matcher(name).find()) return;
    Loop loop = setup.at(size);
    warmUp(loop, setup.at(Math.min(size, 256)));
    double best = bestTime(loop, nanosecondsEach * 2 / 5, 500_000);
    System.out.println(name + "\t" + best + "\t" + setup.at(size).run(10));
  }

  static void measure(String name, Loop loop) throws Exception { measure(name, 0, size -> loop); }

  static void measureAt(String name, Setup setup, int... sizes) throws Exception {
    for (int size : sizes) measure(name + ", " + size, size, setup);
  }

  static byte[] bytes(int size) {
    byte[] bytes = new byte[size];
    new Random(size).nextBytes(bytes);
    return bytes;
  }

  /** Small letters, and then the ending. */
  static String text(int size, String ending) {
    StringBuilder text = new StringBuilder();
    new Random(1).ints(size - ending.length(), 'a', 'z' + 1).forEach(text::appendCodePoint);
    return text + ending;
  }

  static BigInteger number(int bits, int seed) { return new BigInteger(bits, new Random(seed)).setBit(bits - 1).setBit(0); }

  /** Keeps the compiler from dropping the object. */
  static <T> T keep(T object) {
    escaped = object;
    return object;
  }

  static Setup cipher(String mode, int direction) {
    return size -> {
      Cipher cipher = Cipher.getInstance("AES/" + mode + "/NoPadding");
      cipher.init(direction, new SecretKeySpec(bytes(16), "AES"), mode.equals("ECB") ? null : new IvParameterSpec(bytes(16)));
      byte[] in = bytes(size), out = new byte[size];
      return rounds -> {
        for (int i = 0; i < rounds; i++) cipher.update(in, 0, size, out);
        return out[size - 1];
      };
    };
  }

  /** A record as TLS seals and opens it. */
  static Setup records(boolean isDirect) {
    return size -> {
      Cipher sealer = Cipher.getInstance("AES/GCM/NoPadding"), opener = Cipher.getInstance("AES/GCM/NoPadding");
      SecretKeySpec key = new SecretKeySpec(bytes(32), "AES");
      Supplier<ByteBuffer> buffers = () -> isDirect ? ByteBuffer.allocateDirect(size + 16) : ByteBuffer.allocate(size + 16);
      ByteBuffer plain = buffers.get().put(bytes(size)), sealed = buffers.get(), nonce = ByteBuffer.allocate(12);
      return rounds -> {
        for (int i = 0; i < rounds; i++) {
          GCMParameterSpec parameters = new GCMParameterSpec(128, nonce.putLong(0, nonce.getLong(0) + 1).array());
          sealer.init(Cipher.ENCRYPT_MODE, key, parameters);
          sealer.doFinal(plain.flip(), sealed.clear());
          opener.init(Cipher.DECRYPT_MODE, key, parameters);
          opener.doFinal(sealed.flip(), plain.clear());
        }
        return sealed.getLong(size);
      };
    };
  }

  static void ciphers() throws Exception {
    measureAt("AES-ECB encrypt", cipher("ECB", Cipher.ENCRYPT_MODE), 16, LONG);
    measureAt("AES-ECB decrypt", cipher("ECB", Cipher.DECRYPT_MODE), LONG);
    measureAt("AES-CBC encrypt", cipher("CBC", Cipher.ENCRYPT_MODE), LONG);
    measureAt("AES-CBC decrypt", cipher("CBC", Cipher.DECRYPT_MODE), LONG);
    measureAt("AES-CTR", cipher("CTR", Cipher.ENCRYPT_MODE), LONG);
    measureAt("AES-GCM", records(false), 256, LONG);
    measureAt("AES-GCM direct", records(true), LONG);
  }

  static Setup digest(String algorithm) {
    return size -> {
      MessageDigest digest = MessageDigest.getInstance(algorithm);
      byte[] in = bytes(size);
      return rounds -> {
        for (int i = 0; i < rounds; i++) in[0] = digest.digest(in)[0];
        return in[0];
      };
    };
  }

  static Setup checksum(Supplier<Checksum> maker) {
    return size -> {
      Checksum sum = maker.get();
      byte[] in = bytes(size);
      return rounds -> {
        for (int i = 0; i < rounds; i++) sum.update(in, 0, size);
        return sum.getValue();
      };
    };
  }

  static void digests() throws Exception {
    measureAt("SHA-256", digest("SHA-256"), SHORT, LONG);
    for (String algorithm : new String[] {"MD5", "SHA-1", "SHA-512", "SHA3-256"}) measureAt(algorithm, digest(algorithm), LONG);
    measureAt("CRC32", checksum(CRC32::new), SHORT, MEDIUM);
    measureAt("CRC32C", checksum(CRC32C::new), SHORT, MEDIUM);
    measureAt("Adler32", checksum(Adler32::new), SHORT, MEDIUM);
    measure("CRC32 of a byte", rounds -> {
      CRC32 sum = new CRC32();
      for (int i = 0; i < rounds; i++) sum.update(i);
      return sum.getValue();
    });
    measureAt("Base64 encode", size -> {
      byte[] in = bytes(size), out = new byte[2 * size];
      return rounds -> {
        for (int i = 0; i < rounds; i++) Base64.getEncoder().encode(in, out);
        return out[size];
      };
    }, LONG);
    measureAt("Base64 decode", size -> {
      byte[] in = Base64.getEncoder().encode(bytes(size)), out = new byte[size];
      return rounds -> {
        for (int i = 0; i < rounds; i++) Base64.getDecoder().decode(in, out);
        return out[size / 2];
      };
    }, LONG);
  }

  // The sizes are in bits.
  static void bigIntegers() throws Exception {
    measureAt("BigInteger.multiply", size -> {
      BigInteger one = number(size, 1), other = number(size, 2);
      return rounds -> {
        long sum = 0;
        for (int i = 0; i < rounds; i++) sum += one.multiply(other).intValue() + one.multiply(one).intValue();
        return sum;
      };
    }, 256, 2048);
    measureAt("BigInteger.modPow", size -> {
      BigInteger base = number(size - 1, 1), exponent = number(size / 4, 2), modulus = number(size, 3);
      return rounds -> {
        long sum = 0;
        for (int i = 0; i < rounds; i++) sum += base.modPow(exponent, modulus).intValue();
        return sum;
      };
    }, 1024, 4096);
    measureAt("BigInteger shifts", size -> {
      BigInteger number = number(size, 1);
      return rounds -> {
        long sum = 0;
        for (int i = 0; i < rounds; i++) sum += number.shiftLeft(13).shiftRight(7).intValue();
        return sum;
      };
    }, 8192);
  }

  // Two texts take turns, so that no call can be moved out of its loop.
  static String[] texts(int size, String ending) { return new String[] {text(size, ending), text(size, ending)}; }

  static Setup search(String ending, String wanted) {
    return size -> {
      String[] texts = texts(size, ending);
      return rounds -> {
        long sum = 0;
        for (int i = 0; i < rounds; i++) sum += texts[i & 1].indexOf(wanted);
        return sum;
      };
    };
  }

  static Setup searchCharacter(char wanted) {
    return size -> {
      String[] texts = texts(size, String.valueOf(wanted));
      return rounds -> {
        long sum = 0;
        for (int i = 0; i < rounds; i++) sum += texts[i & 1].indexOf(wanted);
        return sum;
      };
    };
  }

  static Setup comparison(String ending, String otherEnding) {
    return size -> {
      String[] texts = texts(size, ending);
      String other = text(size, otherEnding);
      return rounds -> {
        long sum = 0;
        for (int i = 0; i < rounds; i++) sum += texts[i & 1].compareTo(other);
        return sum;
      };
    };
  }

  static Setup encoder(Charset charset) {
    return size -> {
      CharsetEncoder encoder = charset.newEncoder();
      CharBuffer in = CharBuffer.wrap(text(size, "").toCharArray());
      ByteBuffer out = ByteBuffer.allocate(size);
      return rounds -> {
        for (int i = 0; i < rounds; i++) encoder.encode(in.clear(), out.clear(), false);
        return out.get(size - 1);
      };
    };
  }

  static Setup throughCharacters(String ending) {
    return size -> {
      String text = ending + text(size - 1, "");
      char[] characters = new char[size];
      return rounds -> {
        long sum = 0;
        for (int i = 0; i < rounds; i++) {
          text.getChars(0, size, characters, 0);
          sum += keep(new String(characters)).length();
        }
        return sum;
      };
    };
  }

  static void strings() throws Exception {
    String wide = "\u65e5";
    measureAt("String.equals", size -> {
      String[] texts = texts(size, "");
      String other = text(size, "");
      return rounds -> {
        long sum = 0;
        for (int i = 0; i < rounds; i++) sum += texts[i & 1].equals(other) ? 1 : 0;
        return sum;
      };
    }, SHORT, MEDIUM);
    measureAt("String.compareTo Latin-1", comparison("A", "B"), SHORT, MEDIUM);
    measureAt("String.compareTo UTF-16", comparison(wide + "A", wide + "B"), MEDIUM);
    measureAt("String.compareTo mixed", comparison("A", wide), MEDIUM);
    measureAt("String.indexOf(char) Latin-1", searchCharacter('A'), SHORT, MEDIUM);
    measureAt("String.indexOf(char) UTF-16", searchCharacter(wide.charAt(0)), MEDIUM);
    measureAt("String.indexOf Latin-1", search("needle", "needle"), SHORT, MEDIUM);
    measureAt("String.indexOf UTF-16", search("needle" + wide, "needle" + wide), MEDIUM);
    measureAt("String.indexOf mixed", search("needle" + wide, "needle"), MEDIUM);
    measureAt("String to and from char[] Latin-1", throughCharacters("A"), SHORT, MEDIUM);
    measureAt("String to and from char[] UTF-16", throughCharacters(wide), MEDIUM);
    measureAt("String to and from UTF-8", size -> {
      String text = text(size, "");
      return rounds -> {
        long sum = 0;
        for (int i = 0; i < rounds; i++) sum += keep(new String(text.getBytes(UTF_8), UTF_8)).length();
        return sum;
      };
    }, MEDIUM);
    measureAt("CharsetEncoder ISO-8859-1", encoder(ISO_8859_1), MEDIUM);
    measureAt("CharsetEncoder UTF-8", encoder(UTF_8), MEDIUM);
    measure("StringBuilder chain", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += keep(new StringBuilder().append("item ").append(i & 1023).append(':').toString()).length();
      return sum;
    });
  }

  static Setup copy(Class<?> fromType, Class<?> toType) {
    return size -> {
      Object from = Array.newInstance(fromType, size), to = Array.newInstance(toType, size);
      if (from instanceof Object[] objects) Arrays.fill(objects, "");
      return rounds -> {
        for (int i = 0; i < rounds; i++) System.arraycopy(from, 0, to, 0, size);
        return size;
      };
    };
  }

  /** With objects of their own, which a collection has made old together with the arrays. */
  static Loop copyBetweenOld(int size) {
    Object[] from = new Object[size], to = new Object[size];
    Arrays.setAll(from, i -> new int[i % 8]);
    System.gc();
    return rounds -> {
      for (int i = 0; i < rounds; i++) System.arraycopy(from, 0, to, 0, size);
      return size;
    };
  }

  static Loop fillOld(int size) {
    Object[] array = new Object[size];
    System.gc();
    return rounds -> {
      for (int i = 0; i < rounds; i++) Arrays.fill(array, (i & 1) == 0 ? null : "");
      return Objects.hashCode(array[0]);
    };
  }

  static final class Point implements Cloneable {
    int x = 1, y = 2;
    Object label = "";

    Point copy() throws CloneNotSupportedException { return (Point) clone(); }
  }

  static void arrays() throws Exception {
    measureAt("arraycopy of bytes", copy(byte.class, byte.class), SHORT, LONG);
    measureAt("arraycopy of references", copy(String.class, Object.class), SHORT, MEDIUM);
    measureAt("arraycopy into an old array", Intrinsics::copyBetweenOld, SHORT, MEDIUM, LONG);
    measureAt("arraycopy with checks", copy(Object.class, String.class), SHORT, MEDIUM);
    measureAt("Arrays.copyOf and copyOfRange", size -> {
      String[] array = new String[size];
      return rounds -> {
        long sum = 0;
        for (int i = 0; i < rounds; i++) sum += keep(Arrays.copyOf(array, size + 1)).length + keep(Arrays.copyOfRange(array, 1, size)).length;
        return sum;
      };
    }, SHORT);
    measureAt("Arrays.equals", size -> {
      byte[][] arrays = {bytes(size), bytes(size), bytes(size)};
      return rounds -> {
        long sum = 0;
        for (int i = 0; i < rounds; i++) sum += Arrays.equals(arrays[i & 1], arrays[2]) ? 1 : 0;
        return sum;
      };
    }, MEDIUM);
    measureAt("Arrays.mismatch", size -> {
      int[][] arrays = new int[3][size];
      return rounds -> {
        long sum = 0;
        for (int i = 0; i < rounds; i++) sum += Arrays.mismatch(arrays[i & 1], arrays[2]);
        return sum;
      };
    }, MEDIUM);
    measureAt("Arrays.fill", size -> {
      int[] array = new int[size];
      return rounds -> {
        for (int i = 0; i < rounds; i++) Arrays.fill(array, i);
        return array[0];
      };
    }, MEDIUM);
    measureAt("Arrays.fill of references", Intrinsics::fillOld, SHORT, MEDIUM, LONG);
    measureAt("clone of an array", size -> {
      int[] array = new int[size];
      return rounds -> {
        long sum = 0;
        for (int i = 0; i < rounds; i++) sum += keep(array.clone()).length;
        return sum;
      };
    }, SHORT);
    Point point = new Point();
    measure("clone of an object", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += keep(point.copy()).y;
      return sum;
    });
    measureAt("Unsafe.copyMemory, direct buffer", size -> {
      ByteBuffer buffer = ByteBuffer.allocateDirect(size);
      byte[] array = bytes(size);
      return rounds -> {
        for (int i = 0; i < rounds; i++) buffer.put(0, array).get(0, array);
        return array[0];
      };
    }, SHORT, MEDIUM);
  }

  static void natives() throws Exception {
    measure("System.currentTimeMillis and nanoTime", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += System.currentTimeMillis() != System.nanoTime() ? 1 : 0;
      return sum;
    });
    measure("Class.isInstance and isAssignableFrom", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += (CLASSES[i & 7].isInstance(OBJECTS[i & 3]) ? 1 : 0) + (Number.class.isAssignableFrom(CLASSES[i & 7]) ? 1 : 0);
      return sum;
    });
    measure("Class.getSuperclass, isArray and isHidden", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) {
        Class<?> type = CLASSES[i & 7];
        sum += (type.getSuperclass() == Number.class ? 1 : 0) + (type.isArray() ? 1 : 0) + (type.isHidden() ? 1 : 0);
      }
      return sum;
    });
    measure("Class.getModifiers", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += CLASSES[i & 7].getModifiers();
      return sum;
    });
    measure("Array.newInstance and getLength", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += Array.getLength(keep(Array.newInstance(CLASSES[i & 7], 4)));
      return sum;
    });
    measure("System.identityHashCode", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += System.identityHashCode(OBJECTS[i & 7]) != 0 ? 1 : 0;
      return sum;
    });
    measure("Thread.holdsLock", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += Thread.holdsLock(OBJECTS[i & 7]) ? 0 : 1;
      return sum;
    });
  }

  // Each has a loop of its own, since a call through an interface would take longer than the operation.
  static void scalars() throws Exception {
    measure("Math.addExact and multiplyExact", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum = Math.addExact(sum, Math.multiplyExact((long) INTS[i & 1023], i & 0xffff));
      return sum;
    });
    measure("Math.multiplyHigh", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += Math.multiplyHigh(INTS[i & 1023], 0x1234_5678_9abc_def0L);
      return sum;
    });
    measure("Math.min and max of doubles", rounds -> {
      double sum = 0;
      for (int i = 0; i < rounds; i++) sum += Math.max(Math.min(DOUBLES[i & 1023], 7), 3);
      return (long) sum;
    });
    measure("Math.signum and copySign", rounds -> {
      double sum = 0;
      for (int i = 0; i < rounds; i++) sum += Math.copySign(2, Math.signum(DOUBLES[i & 1023] - 5));
      return (long) sum;
    });
    measure("Math.sqrt and floor", rounds -> {
      double sum = 0;
      for (int i = 0; i < rounds; i++) sum += Math.floor(Math.sqrt(DOUBLES[i & 1023]));
      return (long) sum;
    });
    measure("Math.fma", rounds -> {
      double sum = 0;
      for (int i = 0; i < rounds; i++) sum = Math.fma(DOUBLES[i & 1023], 3, sum);
      return (long) sum;
    });
    measure("Math.pow", rounds -> {
      double sum = 0;
      for (int i = 0; i < rounds; i++) sum += Math.pow(DOUBLES[i & 1023], 1.7);
      return (long) sum;
    });
    measure("Math.pow(x, 2)", rounds -> {
      double sum = 0;
      for (int i = 0; i < rounds; i++) sum += Math.pow(DOUBLES[i & 1023], 2);
      return (long) sum;
    });
    measure("Math.exp, log and log10", rounds -> {
      double sum = 0;
      for (int i = 0; i < rounds; i++) sum += Math.exp(DOUBLES[i & 1023]) + Math.log(DOUBLES[i & 1023]) + Math.log10(DOUBLES[i & 1023]);
      return (long) sum;
    });
    measure("Math.sin, cos and tan", rounds -> {
      double sum = 0;
      for (int i = 0; i < rounds; i++) sum += Math.sin(DOUBLES[i & 1023]) + Math.cos(DOUBLES[i & 1023]) + Math.tan(DOUBLES[i & 1023]);
      return (long) sum;
    });
    measure("Double.doubleToLongBits", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += Double.doubleToLongBits(DOUBLES[i & 1023]);
      return sum;
    });
    measure("Integer.bitCount and numberOfLeadingZeros", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += Integer.bitCount(INTS[i & 1023]) + Integer.numberOfLeadingZeros(i);
      return sum;
    });
    measure("Integer.reverse and Short.reverseBytes", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += Integer.reverse(INTS[i & 1023]) + Short.reverseBytes((short) i);
      return sum;
    });
    measure("Objects.checkIndex", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += Objects.checkIndex(INTS[i & 1023], 30_000);
      return sum;
    });
    measure("Character.isDigit and isWhitespace", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) sum += (Character.isDigit(i & 127) ? 1 : 0) + (Character.isWhitespace(i & 127) ? 1 : 0);
      return sum;
    });
    measure("Boxing", rounds -> {
      long sum = 0;
      for (int i = 0; i < rounds; i++) {
        Integer boxed = INTS[i & 1023];
        sum += boxed;
      }
      return sum;
    });
  }

  public static void main(String[] args) throws Exception {
    filter = Pattern.compile(args.length > 0 ? args[0] : "", Pattern.CASE_INSENSITIVE);
    nanosecondsEach = (long) (1e9 * (args.length > 1 ? Double.parseDouble(args[1]) : 0.6));
    ciphers();
    digests();
    bigIntegers();
    strings();
    arrays();
    natives();
    scalars();
  }
}

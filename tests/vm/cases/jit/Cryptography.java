// The routines for ciphers and digests: every key size, odd lengths and offsets, overlapping input and output,
// counters that overflow, and inputs of many pieces while the collector moves them.
//
// The modes are also called directly, where Cipher has neither checked the arguments nor copied an overlapping
// input. Threads that share a cipher must get no crash.
// options: --add-opens=java.base/com.sun.crypto.provider=ALL-UNNAMED
// fermata: -Xbatch -XX:CompileThreshold=20
// fermata: -Xbatch -XX:CompileThreshold=20 -XX:+SafepointALot -XX:+MarkALot -Xmn1m
// labels: slow
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.*;
import java.util.concurrent.Callable;
import javax.crypto.Cipher;
import javax.crypto.spec.*;

public class Cryptography {
  static final int[] SIZES = {0, 1, 15, 16, 17, 55, 64, 111, 127, 128, 129, 144, 300, 1024, 2048, 2049, 4200, 9000, 16_400, 70_001};
  static final Random RANDOM = new Random(1);

  static int size() { return SIZES[RANDOM.nextInt(RANDOM.nextInt(4) == 0 ? SIZES.length : 13)]; }

  static String pick(String words) {
    String[] all = words.split(" ");
    return all[RANDOM.nextInt(all.length)];
  }

  static byte[] bytes(int size) {
    byte[] bytes = new byte[size];
    RANDOM.nextBytes(bytes);
    return bytes;
  }

  static byte[] key() { return bytes(16 + 8 * RANDOM.nextInt(3)); }

  /** A counter whose lowest 4, 8 or 16 bytes may be about to overflow. */
  static byte[] counter() {
    byte[] counter = bytes(16);
    int ones = new int[] {1, 4, 8, 16}[RANDOM.nextInt(4)];
    Arrays.fill(counter, 16 - ones, 15, (byte) -1);
    if (RANDOM.nextBoolean()) counter[15] |= 0xf0;
    return counter;
  }

  static void test(String name, int rounds, Callable<Object> round) {
    int digest = 0, failures = 0;
    for (int i = 0; i < rounds; i++) {
      try {
        digest = digest * 31 + Arrays.deepHashCode(new Object[] {round.call()});
      } catch (Exception e) {
        digest = digest * 31 + (e instanceof InvocationTargetException ? e.getCause() : e).getClass().getName().hashCode();
        failures++;
      }
    }
    System.out.println(name + " " + digest + ", with " + failures + " exceptions");
  }

  static Object modes() throws Exception {
    String mode = pick("ECB CBC CTR CTR CFB OFB");
    boolean isAes = RANDOM.nextInt(10) != 0;
    String algorithm = isAes ? "AES" : "DES";
    Cipher cipher = Cipher.getInstance(algorithm + "/" + mode + "/NoPadding");
    cipher.init(RANDOM.nextBoolean() ? Cipher.ENCRYPT_MODE : Cipher.DECRYPT_MODE, new SecretKeySpec(isAes ? key() : bytes(8), algorithm),
        mode.equals("ECB") ? null : new IvParameterSpec(isAes ? counter() : bytes(8)));
    List<Object> results = new ArrayList<>();
    for (int call = 0; call < 4; call++) {
      int size = size();
      byte[] in = bytes(size + 60), out = RANDOM.nextBoolean() ? in : new byte[size + 60];
      results.add(cipher.update(in, RANDOM.nextInt(40), size, out, RANDOM.nextInt(40)));
      results.add(out);
    }
    return results.toArray();
  }

  static ByteBuffer buffer(int size) {
    ByteBuffer buffer = RANDOM.nextBoolean() ? ByteBuffer.allocate(size + 7) : ByteBuffer.allocateDirect(size + 7);
    return buffer.position(RANDOM.nextInt(8)).slice().limit(size);
  }

  static Object authenticated() throws Exception {
    SecretKeySpec key = new SecretKeySpec(key(), "AES");
    GCMParameterSpec nonce = new GCMParameterSpec(128, bytes(RANDOM.nextBoolean() ? 12 : 1 + size()));
    byte[] header = bytes(size()), plain = bytes(size());
    Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
    cipher.init(Cipher.ENCRYPT_MODE, key, nonce);
    cipher.updateAAD(header);
    byte[] sealed = new byte[plain.length + 16];
    int split = RANDOM.nextInt(plain.length + 1);
    cipher.doFinal(plain, split, plain.length - split, sealed, cipher.update(plain, 0, split, sealed, 0));
    if (RANDOM.nextInt(20) == 0) sealed[RANDOM.nextInt(sealed.length)] ^= 1;

    cipher.init(Cipher.DECRYPT_MODE, key, nonce);
    cipher.updateAAD(buffer(header.length).put(header).flip());
    ByteBuffer in = buffer(sealed.length).put(sealed).flip(), out = RANDOM.nextBoolean() ? in.duplicate() : buffer(plain.length);
    cipher.doFinal(in, out);
    if (!out.flip().equals(ByteBuffer.wrap(plain))) throw new AssertionError("the text has changed");
    return sealed;
  }

  static Class<?> internal(String name) throws Exception { return Class.forName("com.sun.crypto.provider." + name); }

  static Method method(String holder, String name, Class<?>... parameters) throws Exception {
    Method method = internal(holder).getDeclaredMethod(name, parameters);
    method.setAccessible(true);
    return method;
  }

  static Object make(String name, Object... arguments) throws Exception {
    Constructor<?> constructor = internal(name).getDeclaredConstructors()[0];
    constructor.setAccessible(true);
    return constructor.newInstance(arguments);
  }

  // The output trails the input. Where it leads, HotSpot's own intrinsics differ from the Java code.
  static Object overlapping() throws Exception {
    String mode = pick("ElectronicCodeBook CipherBlockChaining CounterMode"), direction = pick("encrypt decrypt");
    Method crypt = method(mode, direction, byte[].class, int.class, int.class, byte[].class, int.class);
    byte[] key = key(), counter = mode.equals("ElectronicCodeBook") ? null : counter();
    int size = size() & -16, from = 32 + RANDOM.nextInt(20), to = from - 16 - RANDOM.nextInt(17);
    byte[] whole = bytes(size + 60), byBlocks = whole.clone();
    for (byte[] data : List.of(whole, byBlocks)) {
      Object cipher = make(mode, make("AESCrypt"));
      method(mode, "init", boolean.class, String.class, byte[].class, byte[].class).invoke(cipher, direction.equals("decrypt"), "AES", key, counter);
      int step = data == whole ? size : 16;
      for (int done = 0; done < size; done += step) crypt.invoke(cipher, data, from + done, step, data, to + done);
      if (RANDOM.nextInt(20) == 0) crypt.invoke(cipher, data, RANDOM.nextInt(3) - 1, data.length + 16 & -16, data, 0);
    }
    if (!Arrays.equals(whole, byBlocks)) throw new AssertionError(mode + " depends on the size of a call");
    return whole;
  }

  static Object digests() throws Exception {
    MessageDigest digest = MessageDigest.getInstance(
        pick("MD2 MD5 SHA-1 SHA-224 SHA-256 SHA-384 SHA-512 SHA-512/224 SHA-512/256 SHA3-224 SHA3-256 SHA3-384 SHA3-512"));
    for (int call = 0; call < 3; call++) {
      int size = size();
      digest.update(bytes(size + 9), RANDOM.nextInt(200) == 0 ? 10 : RANDOM.nextInt(10), size);
    }
    MessageDigest twin = (MessageDigest) digest.clone();
    return new Object[] {digest.digest(), twin.digest(bytes(size())), digest.digest(bytes(size()))};
  }

  static Object huge() throws Exception {
    byte[] data = bytes(3_000_001);
    Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
    cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(key(), "AES"), new GCMParameterSpec(128, bytes(12)));
    return MessageDigest.getInstance(pick("MD5 SHA-1 SHA-256 SHA-512 SHA3-256")).digest(cipher.doFinal(data));
  }

  static void shared() throws Exception {
    Cipher cipher = Cipher.getInstance("AES/CTR/NoPadding");
    Runnable use = () -> {
      byte[] data = new byte[5000];
      for (int i = 0; i < 5000; i++) {
        try {
          if (i % 10 == 0) cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(data, i % 100, 16 + 8 * (i % 3), "AES"), new IvParameterSpec(new byte[16]));
          cipher.update(data, 0, i, data);
        } catch (Exception e) {
          // Any result will do.
        }
      }
    };
    Thread rival = new Thread(use);
    rival.start();
    use.run();
    rival.join();
  }

  public static void main(String[] args) throws Exception {
    test("modes", 2000, Cryptography::modes);
    test("authenticated", 1000, Cryptography::authenticated);
    test("overlapping", 1000, Cryptography::overlapping);
    test("digests", 1500, Cryptography::digests);
    test("huge", 6, Cryptography::huge);
    shared();
  }
}

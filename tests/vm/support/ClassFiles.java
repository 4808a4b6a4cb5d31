import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;

// The class files of the tests themselves, to be defined again.
final class ClassFiles {
  static byte[] read(String name) {
    try (InputStream stream = ClassLoader.getSystemResourceAsStream(name + ".class")) {
      byte[] bytes = stream.readAllBytes();
      bytes[7] = (byte) Math.min(bytes[7], 61);  // The major version: the ASM of JDK 17 reads no later one.
      return bytes;
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  // Both texts have one length, so the class file stays well formed.
  static byte[] replace(byte[] bytes, String from, String to) {
    return new String(bytes, StandardCharsets.ISO_8859_1).replace(from, to).getBytes(StandardCharsets.ISO_8859_1);
  }
}

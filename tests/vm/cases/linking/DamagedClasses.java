// Defines, verifies and reflects on truncated or bit-flipped class files, and prints each one's fate.
// Usage: DamagedClasses [COUNT [SEED]]
import java.net.URI;
import java.nio.file.*;
import java.util.*;

public class DamagedClasses {
  static List<byte[]> originals() throws Exception {
    List<byte[]> all = new ArrayList<>();
    // Outside java.*, which no other loader may define, and public, so that a copy may extend what they extend.
    try (var files = Files.walk(Path.of(URI.create("jrt:/java.xml/org")))) {
      for (Path file : files.sorted().toList()) {
        if (file.toString().endsWith(".class")) all.add(Files.readAllBytes(file));
      }
    }
    for (String name : List.of("DamagedClasses", "LinkErrors", "Loaders", "Loaders$Parallel", "Report", "Waits")) {
      all.addAll(Collections.nCopies(30, ClassFiles.read(name)));
    }
    return all;
  }

  static byte[] damage(byte[] original, Random random) {
    if (random.nextInt(10) == 0) return Arrays.copyOf(original, random.nextInt(original.length));
    byte[] bytes = original.clone();
    // Of two faults, a VM may report either.
    bytes[random.nextInt(bytes.length)] ^= (byte) (1 << random.nextInt(8));
    return bytes;
  }

  static String judge(byte[] bytes) {
    try {
      Class<?> type = new Classes().define(bytes);
      return "accepted with " + (type.getDeclaredConstructors().length + type.getDeclaredMethods().length);
    } catch (LinkageError | SecurityException refusal) {
      return refusal.getClass().getName();
    }
  }

  public static void main(String[] arguments) throws Exception {
    int count = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 2000;
    Random random = new Random(arguments.length > 1 ? Long.parseLong(arguments[1]) : 1);
    List<byte[]> originals = originals();
    for (int i = 0; i < count; i++) {
      System.out.println(i + " " + judge(damage(originals.get(random.nextInt(originals.size())), random)));
    }
  }
}

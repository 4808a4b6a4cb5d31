import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;

/** What the programs of this folder share. */
final class Support {
  interface Task {
    void run() throws Exception;
  }

  static void checkVm() {
    String name = System.getProperty("java.vm.name");
    check(name.startsWith(System.getProperty("vm")), "another VM is running: " + name);
  }

  static void check(boolean condition, String otherwise) {
    if (condition) return;
    new AssertionError(otherwise).printStackTrace();
    Runtime.getRuntime().halt(1);
  }

  static Thread start(String name, Task task) {
    Thread thread = new Thread(() -> {
      try {
        task.run();
      } catch (Throwable failure) {
        failure.printStackTrace();
        Runtime.getRuntime().halt(1);
      }
    }, name);
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  static void await(Thread thread, Thread.State state) {
    while (thread.getState() != state) Thread.yield();
  }

  static byte[] classFile(String name) {
    try (InputStream stream = ClassLoader.getSystemResourceAsStream(name + ".class")) {
      return stream.readAllBytes();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  /** Both texts have one length, so the class file stays well formed. */
  static byte[] replace(byte[] bytes, String from, String to) {
    return new String(bytes, StandardCharsets.ISO_8859_1).replace(from, to).getBytes(StandardCharsets.ISO_8859_1);
  }
}

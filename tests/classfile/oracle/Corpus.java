// A set of class files, and the class loader for those that the JDK lacks.
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

final class Corpus extends ClassLoader {
  private static final FileSystem JDK = FileSystems.getFileSystem(URI.create("jrt:/"));

  /** By internal name. */
  final SortedMap<String, byte[]> classes = new TreeMap<>();

  /** A source is a jar, the name of a module of the JDK, or "jdk" for all modules. */
  Corpus(List<String> sources) throws IOException {
    Path modules = JDK.getPath("/modules");
    for (String source : sources) {
      if (source.endsWith(".jar")) {
        try (FileSystem jar = FileSystems.newFileSystem(Path.of(source))) {
          add(jar.getPath("/"));
        }
      } else if (source.equals("jdk")) {
        try (Stream<Path> all = Files.list(modules)) {
          for (Path module : all.toList()) add(module);
        }
      } else {
        add(modules.resolve(source));
      }
    }
  }

  private void add(Path root) throws IOException {
    try (Stream<Path> files = Files.walk(root)) {
      for (Path file : files.toList()) {
        String name = root.relativize(file).toString();
        if (name.endsWith(".class") && !name.endsWith("module-info.class") && !name.startsWith("META-INF/")) {
          classes.putIfAbsent(name.substring(0, name.lastIndexOf('.')), Files.readAllBytes(file));
        }
      }
    }
  }

  /** Empty if the class cannot be loaded. */
  byte[] bytesOf(String name) {
    if (classes.containsKey(name) && isInJdk(name)) return classes.get(name);
    try {
      Class<?> loaded = Class.forName(name.replace('/', '.'), false, this);
      if (loaded.getClassLoader() == this) return classes.get(name);
      try (InputStream input = loaded.getResourceAsStream("/" + name + ".class")) {
        return input.readAllBytes();
      }
    } catch (ClassNotFoundException | LinkageError missing) {
      return new byte[0];
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private static boolean isInJdk(String name) {
    return Files.exists(JDK.getPath("/packages", name.replaceFirst("/[^/]*$", "").replace('/', '.')));
  }

  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    byte[] bytes = classes.get(name.replace('.', '/'));
    if (bytes == null) throw new ClassNotFoundException(name);
    return defineClass(name, bytes, 0, bytes.length);
  }
}

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.PrintStream;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.FutureTask;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;

/**
 * Soak PROGRAMS [SEED SECONDS LEAST_ROUNDS]: runs real programs in this process, one after another. See `run`.
 *
 * <p>Without a seed it runs each once, and records what it prints. With one it runs them in random order, amid
 * disturbances, and each must print that again. A line of PROGRAMS has a name, a class path, a main class and
 * arguments, with tabs between.
 */
public class Soak {
  static final PrintStream console = System.out;

  // -Dleak=BYTES keeps so much after each program, to show that the memory check notices.
  static final List<ByteBuffer> leaked = new ArrayList<>();

  record Program(String name, String classPath, String main, String[] arguments) {
    static Program parse(String line) {
      String[] words = line.split("\t");
      return new Program(words[0], words[1], words[2], Arrays.copyOfRange(words, 3, words.length));
    }

    Path record() {
      return Path.of(name + ".expected");
    }

    // A loader of its own gives it fresh statics, and gives the VM classes to unload.
    Void launch() throws Exception {
      if (main.endsWith("javac.Main")) {
        System.out.println(ToolProvider.findFirst("javac").get().run(System.out, System.out, arguments));
        try (Stream<Path> files = Files.walk(Path.of("classes"))) {
          for (Path file : files.filter(Files::isRegularFile).sorted().toList())
            System.out.println(file + " " + Arrays.hashCode(Files.readAllBytes(file)));
        }
        return null;
      }
      List<URL> places = new ArrayList<>();
      for (String place : classPath.split(":")) places.add(new File(place).toURI().toURL());
      try (URLClassLoader loader = new URLClassLoader(places.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
        Thread.currentThread().setContextClassLoader(loader);
        Method entry = loader.loadClass(main).getMethod("main", String[].class);
        entry.setAccessible(true);
        entry.invoke(null, (Object) arguments.clone());
      } finally {
        Thread.currentThread().setContextClassLoader(null);
      }
      return null;
    }

    byte[] run() throws Exception {
      ByteArrayOutputStream output = new ByteArrayOutputStream();
      System.setOut(new PrintStream(output));
      FutureTask<Void> task = new FutureTask<>(this::launch);
      new Thread(task, name).start();
      task.get();
      System.out.flush();
      try (Stream<Path> files = Files.walk(Path.of(System.getProperty("java.io.tmpdir")))) {
        files.skip(1).sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
      }
      return output.toByteArray();
    }
  }

  public static void main(String[] arguments) throws Exception {
    Checks.checkVm();
    List<Program> programs = Files.readAllLines(Path.of(arguments[0])).stream().map(Program::parse).toList();
    if (arguments.length == 1) {
      for (Program program : programs) Files.write(program.record(), program.run());
      System.exit(0);
    }
    SplittableRandom random = new SplittableRandom(Long.parseLong(arguments[1]));
    long end = System.nanoTime() + Long.parseLong(arguments[2]) * 1_000_000_000;
    Disturbances.start(random.split());
    // Each runs once in a round. A first run loads JDK classes for good, and a late one would look like a leak.
    List<Program> round = new ArrayList<>();
    int leastRuns = Integer.parseInt(arguments[3]) * programs.size();
    do {
      if (round.isEmpty()) round.addAll(programs);
      Program program = round.remove(random.nextInt(round.size()));
      byte[] output = program.run();
      if (!Arrays.equals(output, Files.readAllBytes(program.record()))) {
        Files.write(Path.of(program.name + ".wrong"), output);
        Checks.check(false, program.name + " has printed something else");
      }
      Disturbances.awaitProgress();
      leaked.add(ByteBuffer.allocateDirect(Integer.getInteger("leak", 0)));
      // Dead classes come and go by tens of megabytes, which would drown a leak.
      if (round.isEmpty()) System.gc();
      console.println(program.name);
    } while (--leastRuns > 0 || System.nanoTime() < end);
    console.println("passed amid " + Disturbances.counts);
    System.exit(0);
  }
}

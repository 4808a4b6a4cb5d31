// Threads run, reflect on and trace a class while two others keep replacing it, and so freeing its definitions.
// HotSpot prints the same, but slowly.
// options: -agentlib:Jvmti
// fermata: -XX:CompileThreshold=50 -Xmn1m
// labels: slow
import java.lang.annotation.*;
import java.lang.reflect.*;
import java.util.*;
import jdk.internal.org.objectweb.asm.*;

public class ReflectionDuringRedefinition {
  @Retention(RetentionPolicy.RUNTIME)
  @interface Note {
    String value();
  }

  @Note("class")
  record Subject<T extends Number>(@Note("part") List<T> part) {
    class Inner {}

    @Note("method")
    static <U> String run(int[] array) throws IllegalStateException {
      try {
        return "text" + array.length;
      } catch (NullPointerException failure) {
        failure.getMessage();
        return failure.getStackTrace()[0].getMethodName();
      }
    }
  }

  // Each has other indices for its constants.
  static byte[] version(int number) {
    ClassWriter writer = new ClassWriter(0);
    for (int i = 0; i < number; i++) writer.newUTF8("padding " + i);
    new ClassReader(ClassFiles.read(Subject.class.getName())).accept(writer, 0);
    return writer.toByteArray();
  }

  static String look() throws Exception {
    Method run = Subject.class.getDeclaredMethod("run", int[].class);
    RecordComponent part = Subject.class.getRecordComponents()[0];
    return List.of(Subject.run(null), Subject.run(new int[3]), run.toGenericString(), run.getAnnotation(Note.class),
        run.getParameters().length, part.getGenericSignature(), Subject.class.getAnnotation(Note.class),
        Subject.class.getDeclaringClass(), Subject.class.getDeclaredClasses()[0], Subject.class.getModifiers(),
        Subject.class.getDeclaredField("part").getAnnotation(Note.class)).toString()
        .replace("$Note", ".Note");  // As later releases print it.
  }

  static volatile boolean isOver;

  public static void main(String[] arguments) throws Exception {
    String expected = look();
    System.out.println(expected);
    List<Thread> readers = new ArrayList<>(), writers = new ArrayList<>();
    for (int i = 0; i < 2; i++) {
      readers.add(Waits.start("reader", () -> {
        while (!isOver) {
          String seen = look();
          if (!seen.equals(expected)) throw new AssertionError(seen);
        }
      }));
      writers.add(Waits.start("writer", () -> {
        for (int round = 0; round < 150; round++) {
          Jvmti.replace(Subject.class, version(round % 7));
          if (Jvmti.retransform(Subject.class) != 0) throw new AssertionError();
        }
      }));
    }
    for (Thread writer : writers) writer.join();
    isOver = true;
    for (Thread reader : readers) reader.join();
    System.out.println("always the same");
  }
}

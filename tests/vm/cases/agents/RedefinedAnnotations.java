// Members that were reflected before a redefinition read their annotations after it, when the pool has changed.
// options: -agentlib:Jvmti
import java.lang.annotation.*;
import java.lang.reflect.*;
import java.util.*;
import jdk.internal.org.objectweb.asm.*;

public class RedefinedAnnotations {
  @Retention(RetentionPolicy.RUNTIME)
  @interface Inner {
    long[] value();
  }

  @Retention(RetentionPolicy.RUNTIME)
  @interface Note {
    String text() default "text0";

    Inner inner() default @Inner({5_000_000_000L, 2});

    Thread.State state() default Thread.State.NEW;

    Class<?> type() default Object.class;

    double real() default 1.5;
  }

  @Retention(RetentionPolicy.RUNTIME)
  @Target(ElementType.TYPE_USE)
  @interface OnType {
    String value();
  }

  @Note(text = "class text0")
  record Subject(@Note(text = "component") int part) {
    @Note(text = "field text0", inner = @Inner({7, 8}), state = Thread.State.BLOCKED, type = int[].class, real = 2.5)
    static int field;

    @Note(text = "method text0")
    static <T extends @OnType("bound text0") Number> List<@OnType("result text0") T> method(
        @Note(text = "parameter text0") T parameter) {
      return null;
    }
  }

  // Every constant gets another index.
  static byte[] version(Class<?> type, int number) {
    ClassWriter writer = new ClassWriter(0);
    for (int i = 0; i < number; i++) writer.newUTF8("padding " + i);
    byte[] bytes = ClassFiles.replace(ClassFiles.read(type.getName()), "text0", "text" + number);
    new ClassReader(bytes).accept(writer, 0);
    return writer.toByteArray();
  }

  static String describe(Note note) {
    return Arrays.asList(note.text(), note.inner(), note.state(), note.type(), note.real()).toString();
  }

  static Runnable reflectNow() throws Exception {
    Field field = Subject.class.getDeclaredField("field");
    Method method = Subject.class.getDeclaredMethod("method", Number.class), text = Note.class.getMethod("text");
    RecordComponent component = Subject.class.getRecordComponents()[0];
    return () -> System.out.println(describe(field.getAnnotation(Note.class)) + " "
        + method.getAnnotation(Note.class).text() + ", " + ((Note) method.getParameterAnnotations()[0][0]).text()
        + ", " + component.getAnnotation(Note.class).text() + ", " + text.getDefaultValue());
  }

  public static void main(String[] arguments) throws Exception {
    List<Runnable> reports = new ArrayList<>(List.of(reflectNow()));
    for (int number = 1; number <= 4; number++) {
      for (Class<?> type : List.of(Subject.class, Note.class)) {
        Jvmti.replace(type, version(type, number));
        if (number % 2 == 0) System.out.println("retransformed: " + Jvmti.retransform(type));
      }
      reports.add(reflectNow());
    }
    reports.forEach(Runnable::run);
    Method method = Subject.class.getDeclaredMethod("method", Number.class);
    System.out.println(Subject.class.getAnnotation(Note.class).text() + ", " + method.getAnnotatedReturnType() + ", "
        + method.getTypeParameters()[0].getAnnotatedBounds()[0]);
  }
}

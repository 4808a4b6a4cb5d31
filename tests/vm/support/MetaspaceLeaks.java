// Ways to use up the metaspace. Each call makes one more class, and returns what keeps it.
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.function.Supplier;
import jdk.internal.org.objectweb.asm.*;

final class MetaspaceLeaks implements Opcodes {
  static class Empty {}

  public static class WithLambda implements Supplier<Object> {
    public Object get() {
      return (Runnable) () -> toString();
    }
  }

  static byte[] write(String name, String parent, Consumer<ClassWriter> members) {
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    writer.visit(V17, ACC_PUBLIC, name, null, parent, null);
    members.accept(writer);
    return writer.toByteArray();
  }

  static Callable<Object> loadersOf(Consumer<ClassWriter> members) {
    byte[] bytes = write("Leaked", Classes.OBJECT, members);
    return () -> new Classes().define(bytes);
  }

  static void addMethods(ClassWriter writer) {
    for (int i = 0; i < 500; i++) Classes.returning(writer, ACC_PUBLIC, "method" + i, "");
  }

  static Callable<Object> named(String kind) {
    byte[] empty = ClassFiles.read("MetaspaceLeaks$Empty"), withLambda = ClassFiles.read("MetaspaceLeaks$WithLambda");
    return switch (kind) {
      case "loaders" -> () -> new Classes().define(empty);
      case "hidden" -> () -> MethodHandles.lookup().defineHiddenClass(empty, false).lookupClass();
      case "lambdas" -> () -> ((Supplier<?>) new Classes().define(withLambda).getConstructor().newInstance()).get();
      case "arrays" -> () -> Array.newInstance(new Classes().define(empty), new int[200]);
      case "methods" -> loadersOf(MetaspaceLeaks::addMethods);
      case "fields" -> loadersOf(writer -> {
        for (int i = 0; i < 1000; i++) writer.visitField(0, "field" + i, "I", null, null);
      });
      case "code" -> loadersOf(writer -> Classes.method(writer, ACC_STATIC, "run", "()V", code -> {
        for (int i = 0; i < 30_000; i++) code.visitInsn(NOP);
        code.visitInsn(RETURN);
      }));
      case "tables" -> {
        Classes parent = new Classes();
        parent.define(write("Wide", Classes.OBJECT, MetaspaceLeaks::addMethods));
        byte[] subclass = write("Leaked", "Wide", writer -> {});
        yield () -> new Classes(V17, parent).define(subclass);
      }
      default -> throw new IllegalArgumentException(kind);
    };
  }

  // Returns the error, or null if there was none. `kept` then has all that fitted.
  static OutOfMemoryError fill(Callable<Object> leak, List<Object> kept) throws Exception {
    try {
      while (kept.size() < 100_000) kept.add(leak.call());
      return null;
    } catch (OutOfMemoryError error) {
      return error;
    } catch (InternalError | BootstrapMethodError wrapper) {
      return (OutOfMemoryError) wrapper.getCause();
    }
  }

  static int countFitting(String kind) throws Exception {
    List<Object> kept = new ArrayList<>();
    fill(named(kind), kept);
    int count = kept.size();
    kept.clear();
    return count;
  }
}

// invokedynamic, dynamic constants and hidden classes.
// fermata:
// fermata: -XX:CollectEvery=100
import java.io.*;
import java.lang.invoke.*;
import java.lang.invoke.MethodHandles.Lookup;
import java.util.*;
import java.util.function.*;
import jdk.internal.org.objectweb.asm.*;

public class Bootstraps implements Opcodes {
  static int linkages;
  private static String secret = "the nest's";

  public static Object bootstrap(Lookup lookup, String name, Object type, Object... values) throws Exception {
    linkages++;
    if (name.equals("checked")) throw new IOException("refused");
    if (name.equals("error")) throw new InternalError("refused");
    if (name.equals("nothing")) return null;
    Object value = name.equals("first") ? values[0] : Arrays.toString(values);
    return type instanceof MethodType ? new ConstantCallSite(MethodHandles.constant(Object.class, value)) : value;
  }

  static final Handle bootstrap = new Handle(H_INVOKESTATIC, "Bootstraps", "bootstrap",
      "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/Object;", false);

  static void twice(String label, Consumer<MethodVisitor> body) {
    Report.Expression expression = new Classes().expression(body);
    linkages = 0;
    Report.kind(label, expression);
    Report.kind(label, () -> {
      try {
        return expression.evaluate();
      } catch (java.lang.reflect.InvocationTargetException failure) {
        return failure.getCause().getClass();
      }
    });
    System.out.println("  linked " + linkages);
  }

  static ConstantDynamic constant(String name, String type, Object... values) {
    return new ConstantDynamic(name, type, bootstrap, values);
  }

  static void hiddenClasses() throws Throwable {
    ClassWriter writer = new Classes().declare(ACC_PUBLIC, "Stowaway", Classes.OBJECT);
    Classes.method(writer, ACC_PUBLIC, "toString", "()Ljava/lang/String;", code -> {
      code.visitFieldInsn(GETSTATIC, "Bootstraps", "secret", "Ljava/lang/String;");
      code.visitInsn(ARETURN);
    });
    Classes.returning(writer, ACC_PUBLIC | ACC_STATIC, "self", Type.getObjectType("Stowaway"));
    Lookup lookup = MethodHandles.lookup();
    Lookup inside = lookup.defineHiddenClassWithClassData(writer.toByteArray(), "data", true, Lookup.ClassOption.NESTMATE);
    Class<?> nestmate = inside.lookupClass(), outsider = lookup.defineHiddenClass(writer.toByteArray(), false).lookupClass();
    Report.value("nestmate", () -> nestmate.getConstructor().newInstance().toString());
    Report.kind("outsider", () -> outsider.getConstructor().newInstance().toString());
    Report.value("names itself", () -> nestmate.getMethod("self").invoke(null) == nestmate);
    Report.value("data", () -> MethodHandles.classData(inside, "_", String.class));
    Report.value("name", () -> (nestmate.getName() + nestmate.arrayType().getName() + nestmate.descriptorString())
        .replaceAll("0x\\p{XDigit}+", "") + " " + nestmate.getCanonicalName() + " " + nestmate.getNestHost());
    Report.kind("cannot be found", () -> Class.forName(nestmate.getName()));
  }

  public static void main(String[] arguments) throws Throwable {
    Object[] values = {1, 2L, 3f, 4d, "five", Type.getType("[I"), Type.getType("(J)V"), bootstrap,
        constant("first", "Z", true), constant("nothing", "Ljava/lang/String;")};
    for (String name : List.of("all", "checked", "error", "nothing")) {
      twice("call site " + name, code -> code.visitInvokeDynamicInsn(name, Classes.RESULT, bootstrap, values));
      twice("constant " + name, code -> code.visitLdcInsn(constant(name, "Ljava/lang/String;", values)));
    }
    twice("wrong type", code -> code.visitInvokeDynamicInsn("all", "()Ljava/lang/String;", bootstrap));
    twice("missing class", code -> code.visitLdcInsn(constant("all", "LAbsent;")));
    twice("wide constant", code -> {
      code.visitLdcInsn(constant("first", "D", 7));
      code.visitMethodInsn(INVOKESTATIC, "java/lang/Double", "toString", "(D)Ljava/lang/String;", false);
    });
    twice("missing member", code -> code.visitLdcInsn(new Handle(H_GETFIELD, "Bootstraps", "absent", "I", false)));
    hiddenClasses();

    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    long captured = 1L << 40;
    new ObjectOutputStream(bytes).writeObject((Supplier<String> & Serializable) () -> "captured " + captured);
    System.out.println(((Supplier<?>) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject()).get());
  }
}

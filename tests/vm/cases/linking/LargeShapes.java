// Hierarchies and classes so large that a walk which is not about linear in them would not end, or would
// exhaust the verifier's limit. HotSpot does not finish the diamonds.
// fermata: -Xbatch -XX:CompileThreshold=100
// labels: slow
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import jdk.internal.org.objectweb.asm.*;

@SuppressWarnings("deprecation")
public class LargeShapes implements Opcodes {
  static final String OBJECT = Classes.OBJECT, RESULT = Classes.RESULT;
  static final int HOT = 1_000;
  static int initializations;

  public static void countInitialization() {
    initializations++;
  }

  static String[] names(int count, IntFunction<String> name) {
    return IntStream.range(0, count).mapToObj(name).toArray(String[]::new);
  }

  // From the top down, since loading a supertype recurses.
  static void loadInOrder(Classes classes, String... names) throws ClassNotFoundException {
    for (String name : names) Class.forName(name, true, classes);
  }

  static void hot(String label, Classes classes, Consumer<MethodVisitor> body) {
    Report.Expression expression = classes.expression(body);
    Report.value(label, () -> {
      Object first = expression.evaluate();
      for (int round = 0; round < HOT; round++) Checks.check(expression.evaluate().equals(first), label + " changes");
      return first;
    });
  }

  static void call(String label, Classes classes, String receiver, int opcode, String holder) {
    hot(label, classes, code -> {
      Classes.construct(code, receiver);
      code.visitMethodInsn(opcode, holder, "name", RESULT, opcode == INVOKEINTERFACE);
    });
  }

  // The compiler cannot tell the class of what the array holds.
  static void test(Classes classes, String receiver, String type) {
    hot(receiver + " instanceof " + type, classes, code -> {
      code.visitInsn(ICONST_1);
      code.visitTypeInsn(ANEWARRAY, OBJECT);
      code.visitInsn(ICONST_0);
      code.visitInsn(DUP2);
      Classes.construct(code, receiver);
      code.visitInsn(AASTORE);
      code.visitMethodInsn(INVOKESTATIC, "java/lang/reflect/Array", "get",
          "(Ljava/lang/Object;I)Ljava/lang/Object;", false);
      code.visitTypeInsn(INSTANCEOF, type);
      code.visitMethodInsn(INVOKESTATIC, "java/lang/Boolean", "valueOf", "(Z)Ljava/lang/Boolean;", false);
    });
  }

  // Each interface extends the two before it, and overrides their default method.
  static void diamonds(int count) throws ClassNotFoundException {
    Classes classes = new Classes();
    String[] names = names(count, index -> "I" + index);
    for (int index = 0; index < count; index++) {
      int nearest = index - 1;
      ClassWriter writer =
          classes.declareInterface(names[index], names(Math.min(index, 2), step -> names[nearest - step]));
      Classes.returning(writer, ACC_PUBLIC, "name", names[index]);
      if (index == 0) writer.visitField(ACC_PUBLIC | ACC_STATIC | ACC_FINAL, "f", "Ljava/lang/String;", null, "of I0");
      Classes.method(writer, ACC_STATIC, "<clinit>", "()V", code -> {
        code.visitMethodInsn(INVOKESTATIC, "LargeShapes", "countInitialization", "()V", false);
        code.visitInsn(RETURN);
      });
      classes.loadClass(names[index]);
    }
    classes.declare(ACC_PUBLIC, "Bottom", OBJECT, names[count - 1]);
    loadInOrder(classes, "Bottom");
    System.out.println("diamonds initialized: " + initializations);
    call("through the top", classes, "Bottom", INVOKEINTERFACE, "I0");
    call("through the class", classes, "Bottom", INVOKEVIRTUAL, "Bottom");
    hot("a field", classes, code -> code.visitFieldInsn(GETSTATIC, "Bottom", "f", "Ljava/lang/String;"));
    Report.kind("an absent field", classes.expression(code -> code.visitFieldInsn(GETSTATIC, "Bottom", "g", "[I")));
  }

  static void manyInterfaces(int count) {
    Classes classes = new Classes();
    String[] names = names(count, index -> "I" + index);
    for (String name : names) {
      ClassWriter writer = classes.declareInterface(name);
      if (name.equals("I7")) {
        Classes.returning(writer, ACC_PUBLIC, "name", name);
      } else {
        writer.visitMethod(ACC_PUBLIC | ACC_ABSTRACT, "name", RESULT, null, null);
      }
    }
    classes.declareInterface("Other");
    classes.declare(ACC_PUBLIC, "Wide", OBJECT, names);
    call("the only default", classes, "Wide", INVOKEINTERFACE, names[count - 1]);
    test(classes, "Wide", names[count - 1]);
    test(classes, "Wide", "Other");
  }

  static void deep(int count) throws ClassNotFoundException {
    Classes classes = new Classes();
    String[] names = names(count, index -> "C" + index);
    for (int index = 0; index < count; index++) {
      ClassWriter writer = classes.declare(ACC_PUBLIC, names[index], index == 0 ? OBJECT : names[index - 1]);
      if (index % 2 == 0) Classes.returning(writer, 0, "name", names[index]);
    }
    classes.declare(ACC_PUBLIC, "Aside", names[count / 2]);
    loadInOrder(classes, names);
    Class<?> bottom = classes.loadClass(names[count - 1]), aside = classes.loadClass("Aside");
    int above = 0, shared = 0;
    for (String name : names) {
      if (classes.loadClass(name).isAssignableFrom(bottom)) above++;
      if (classes.loadClass(name).isAssignableFrom(aside)) shared++;
    }
    System.out.println("superclasses: " + above + " and " + shared + ", " + aside.isAssignableFrom(bottom));
    Report.value("the lowest override", classes.expression(code -> {
      Classes.construct(code, names[count - 1]);
      code.visitMethodInsn(INVOKEVIRTUAL, "C0", "name", RESULT, false);
    }));
  }

  // The subclass is under another loader, overrides every method, and calls many on its superclass.
  static void manyMembers(int count) {
    Classes outer = new Classes(), inner = new Classes(V17, outer);
    ClassWriter base = outer.declare(ACC_PUBLIC, "Base", OBJECT), child = inner.declare(ACC_PUBLIC, "Child", "Base");
    String descriptor = "(LBase;)V";
    for (String name : names(count, index -> "m" + index)) {
      base.visitField(ACC_PUBLIC | ACC_STATIC, name, "LBase;", null, null);
      base.visitMethod(ACC_PUBLIC | ACC_NATIVE, name, descriptor, null, null);
      Classes.method(child, ACC_PUBLIC, name, descriptor, code -> {
        code.visitMethodInsn(INVOKESTATIC, "LargeShapes", "countInitialization", "()V", false);
        code.visitInsn(RETURN);
      });
    }
    int calls = 5_000;
    Classes.method(child, ACC_PUBLIC | ACC_STATIC, "callMany", descriptor, code -> {
      for (int index = count - calls; index < count; index++) {
        code.visitVarInsn(ALOAD, 0);
        code.visitFieldInsn(GETSTATIC, "Child", "m" + index, "LBase;");
        code.visitMethodInsn(INVOKEVIRTUAL, "Base", "m" + index, descriptor, false);
      }
      code.visitInsn(RETURN);
    });
    initializations = 0;
    Report.value("overriding methods called", () -> {
      Class<?> type = inner.loadClass("Child");
      type.getMethod("callMany", type.getSuperclass()).invoke(null, type.getConstructor().newInstance());
      return initializations;
    });
  }

  // Each call has a handler of its own. The last one throws, after a collection that scans the frame.
  static void manyHandlers(int count) {
    Report.value("the last handler", new Classes().expression(code -> {
      Label[] starts = new Label[count + 1];
      java.util.Arrays.setAll(starts, index -> new Label());
      Label handler = new Label();
      for (int index = 0; index < count; index++) {
        code.visitTryCatchBlock(starts[index], starts[index + 1], handler, null);
      }
      for (int index = 0; index < count; index++) {
        code.visitLabel(starts[index]);
        code.visitInsn(NOP);
      }
      code.visitMethodInsn(INVOKESTATIC, "LargeShapes", "collectAndThrow", "()V", false);
      code.visitLabel(starts[count]);
      code.visitInsn(ACONST_NULL);
      code.visitInsn(ARETURN);
      code.visitLabel(handler);
      code.visitFrame(F_SAME1, 0, null, 1, new Object[] {"java/lang/Throwable"});
    }));
  }

  public static void collectAndThrow() {
    System.gc();
    throw new IllegalStateException("caught");
  }

  static void largeNest(int count) {
    Classes classes = new Classes();
    ClassWriter host = classes.declare(ACC_PUBLIC, "Host", OBJECT);
    String last = "Member" + (count - 1);
    String[] members = names(count, index -> "Member" + index);
    Classes.seal(host, members);
    for (String name : members) {
      host.visitNestMember(name);
      host.visitInnerClass(name, "Host", name, ACC_STATIC);
    }
    ClassWriter member = classes.declare(ACC_PUBLIC, last, "Host");
    member.visitNestHost("Host");
    member.visitInnerClass(last, "Host", last, ACC_STATIC);
    Report.value("the last of a nest", () -> classes.loadClass(last).getNestHost());
    Report.value("the last inner class", () -> classes.loadClass(last).getDeclaringClass());
  }

  public static void main(String[] args) throws ClassNotFoundException {
    diamonds(1_000);
    manyInterfaces(20_000);
    deep(4_000);
    manyMembers(40_000);
    manyHandlers(30_000);
    largeNest(30_000);
  }
}

// References that fail to resolve: which error comes, where it is caught, and that it stays the same.
// fermata: -Xint
// fermata: -Xcomp
import java.lang.invoke.*;
import java.util.function.Consumer;
import jdk.internal.org.objectweb.asm.*;

public class Resolution implements Opcodes {
  static final String OBJECT = Classes.OBJECT, RESULT = Classes.RESULT;
  static final String LOOKUP = "Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;";

  // What the next request for a class named Fickle does before it is answered.
  static Report.Statement onRequest;

  static final class FickleLoader extends ClassLoader {
    static {
      registerAsParallelCapable();
    }

    @Override
    protected Class<?> findClass(String name) {
      Report.Statement action = onRequest;
      onRequest = null;
      try {
        if (action != null) action.run();
      } catch (Throwable thrown) {
        Resolution.<RuntimeException>sneak(thrown);
      }
      Class<?> known = findLoadedClass(name);
      return known != null ? known : define(new Classes().declare(ACC_PUBLIC, name, OBJECT));
    }

    Class<?> define(ClassWriter writer) {
      byte[] bytes = writer.toByteArray();
      return defineClass(null, bytes, 0, bytes.length);
    }
  }

  static Report.Expression fickleExpression(Consumer<MethodVisitor> body) {
    ClassWriter writer = new Classes().declare(ACC_PUBLIC, "Caller", OBJECT);
    Classes.method(writer, ACC_PUBLIC | ACC_STATIC, "run", RESULT, body.andThen(code -> code.visitInsn(ARETURN)));
    Class<?> caller = new FickleLoader().define(writer);
    return () -> {
      try {
        return caller.getMethod("run").invoke(null);
      } catch (java.lang.reflect.InvocationTargetException thrown) {
        throw thrown.getCause();
      }
    };
  }

  @SuppressWarnings("unchecked")
  static <T extends Throwable> void sneak(Throwable thrown) throws T {
    throw (T) thrown;
  }

  static void refuse() {
    throw new LinkageError("refused");
  }

  // A second attempt starts and ends within the first, as one on another thread might.
  static void races() {
    Report.Expression wins = fickleExpression(code -> code.visitLdcInsn(Type.getObjectType("Fickle")));
    onRequest = () -> {
      Report.value("the inner attempt succeeds", wins);
      refuse();
    };
    Report.value("so the outer one does", wins);

    Report.Expression loses = fickleExpression(code -> code.visitLdcInsn(Type.getObjectType("Fickle")));
    onRequest = () -> {
      onRequest = Resolution::refuse;
      Report.value("the inner attempt fails", loses);
    };
    Report.value("so the outer one does", loses);
    Report.value("and every later one", loses);
  }

  public static CallSite link(MethodHandles.Lookup lookup, String name, MethodType type, Object argument) {
    return new ConstantCallSite(MethodHandles.constant(Object.class, argument));
  }

  public static Object compute(MethodHandles.Lookup lookup, String name, Class<?> type, Object argument) {
    return argument;
  }

  static void loaderThrows(String label, Consumer<MethodVisitor> use) {
    Report.Expression expression = fickleExpression(use);
    onRequest = () -> {
      throw new IllegalStateException("from the loader");
    };
    Report.value(label, expression);
    Report.value("  again", () -> {
      try {
        return expression.evaluate();
      } catch (BootstrapMethodError error) {
        return error;
      }
    });
  }

  static void loadersThatThrow() {
    Report.value("a loader asks the VM for what it is asked", () -> Class.forName("Fickle", false, new ClassLoader() {
      @Override
      protected Class<?> findClass(String name) throws ClassNotFoundException {
        return Class.forName(name, false, this);
      }
    }));
    Type fickle = Type.getObjectType("Fickle");
    loaderThrows("a class", code -> code.visitLdcInsn(fickle));
    loaderThrows("a method type", code -> code.visitLdcInsn(Type.getMethodType("()LFickle;")));
    loaderThrows("a call site", code -> code.visitInvokeDynamicInsn("site", RESULT,
        new Handle(H_INVOKESTATIC, "Resolution", "link",
            "(" + LOOKUP + "Ljava/lang/invoke/MethodType;Ljava/lang/Object;)Ljava/lang/invoke/CallSite;", false),
        fickle));
    loaderThrows("a dynamic constant", code -> code.visitLdcInsn(new ConstantDynamic("constant", "Ljava/lang/Object;",
        new Handle(H_INVOKESTATIC, "Resolution", "compute",
            "(" + LOOKUP + "Ljava/lang/Class;Ljava/lang/Object;)Ljava/lang/Object;", false), fickle)));
  }

  // The first handler's class is out of reach. The second covers either the throw, or the first handler.
  static void catchType(boolean coversHandler) {
    Classes classes = new Classes(V1_5, ClassLoader.getSystemClassLoader());
    classes.declare(0, "p/Secret", "java/lang/Error");
    Report.kind("a catch type fails, and its handler is covered: " + coversHandler, classes.expression(code -> {
      Label start = new Label(), first = new Label(), second = new Label();
      code.visitTryCatchBlock(start, first, first, "p/Secret");
      code.visitTryCatchBlock(coversHandler ? first : start, coversHandler ? second : first, second, null);
      code.visitLabel(start);
      code.visitInsn(ACONST_NULL);
      code.visitInsn(ATHROW);
      code.visitLabel(first);
      code.visitInsn(ARETURN);
      code.visitLabel(second);
      code.visitMethodInsn(INVOKEVIRTUAL, OBJECT, "getClass", "()Ljava/lang/Class;", false);
    }));
  }

  static void handleConstants() {
    Classes classes = new Classes();
    ClassWriter target = classes.declare(ACC_PUBLIC, "p/Target", OBJECT);
    Classes.returning(target, ACC_PUBLIC | ACC_STATIC, "shared", "");
    Classes.returning(target, ACC_PUBLIC, "open", "");
    Classes.returning(target, ACC_PRIVATE, "own", "");
    for (String name : new String[] {"shared", "open", "own", "absent"}) {
      for (int tag : new int[] {H_INVOKESTATIC, H_INVOKEVIRTUAL}) {
        Report.value("handle " + tag + " " + name,
            classes.expression(code -> code.visitLdcInsn(new Handle(tag, "p/Target", name, RESULT, false))));
      }
    }
    Report.value("handle of an absent field",
        classes.expression(code -> code.visitLdcInsn(new Handle(H_GETFIELD, "p/Target", "absent", "I", false))));
  }

  interface Far {
    default String name() {
      return "Far";
    }
  }

  interface Near extends Far {}

  static class Heir implements Near {
    static Object callSpecial(Class<?> holder) throws Throwable {
      return MethodHandles.lookup().findSpecial(holder, "name", MethodType.methodType(String.class), Heir.class)
          .invoke(new Heir());
    }
  }

  static void access() {
    Report.value("a special handle through a direct superinterface", () -> Heir.callSpecial(Near.class));
    Report.value("and through an indirect one", () -> Heir.callSpecial(Far.class));
    Classes classes = new Classes();
    Classes.method(classes.declareInterface("Prying"), ACC_PUBLIC | ACC_STATIC, "run", RESULT, code -> {
      code.visitInsn(ACONST_NULL);
      code.visitMethodInsn(INVOKEVIRTUAL, OBJECT, "clone", RESULT, false);
      code.visitInsn(ARETURN);
    });
    Report.kind("an interface calls Object.clone", () -> classes.loadClass("Prying").getMethod("run").invoke(null));
    classes.declare(ACC_INTERFACE | ACC_ABSTRACT, "p/Secret", OBJECT);
    classes.declare(ACC_PUBLIC | ACC_FINAL, "Last", OBJECT);
    classes.declare(ACC_PUBLIC, "Orphan", "Absent", "p/Secret");
    classes.declare(ACC_PUBLIC, "Intruder", "Last", "p/Secret");
    Report.kind("an absent superclass and a secret interface", () -> classes.loadClass("Orphan"));
    Report.kind("a final superclass and a secret interface", () -> classes.loadClass("Intruder"));
  }

  public static void main(String[] args) {
    races();
    loadersThatThrow();
    catchType(true);
    catchType(false);
    handleConstants();
    access();
  }
}

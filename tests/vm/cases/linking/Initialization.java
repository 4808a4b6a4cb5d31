// What a failed initializer leaves of its class and of those below it, and the order among interfaces.
import jdk.internal.org.objectweb.asm.*;

public class Initialization implements Opcodes {
  static final String OBJECT = Classes.OBJECT;
  static Throwable failure;

  public static void run(String name) throws Throwable {
    System.out.println("  initializing " + name);
    if (name.equals("Failing")) throw failure;
  }

  static ClassWriter noisy(ClassWriter writer, String name) {
    Classes.method(writer, ACC_STATIC, "<clinit>", "()V", code -> {
      code.visitLdcInsn(name);
      code.visitMethodInsn(INVOKESTATIC, "Initialization", "run", "(Ljava/lang/String;)V", false);
      code.visitInsn(RETURN);
    });
    return writer;
  }

  static void declareWithDefault(Classes classes, String name, String... interfaces) {
    Classes.returning(noisy(classes.declareInterface(name, interfaces), name), ACC_PUBLIC, "of" + name, name);
  }

  static void fail(Throwable thrown, boolean inInterface) {
    failure = thrown;
    System.out.println(thrown + (inInterface ? " in an interface" : " in a class"));
    Classes classes = new Classes();
    if (inInterface) {
      declareWithDefault(classes, "Failing");
    } else {
      noisy(classes.declare(ACC_PUBLIC, "Failing", OBJECT), "Failing");
    }
    for (String name : new String[] {"Child", "Sibling"}) {
      noisy(inInterface ? classes.declare(ACC_PUBLIC, name, OBJECT, "Failing")
                        : classes.declare(ACC_PUBLIC, name, "Failing"), name);
    }
    noisy(classes.declare(ACC_PUBLIC, "Grandchild", "Child"), "Grandchild");
    for (String name : new String[] {"Grandchild", "Grandchild", "Child", "Failing", "Sibling", "Sibling"}) {
      Report.value(name, () -> Class.forName(name, true, classes));
    }
  }

  static void order() {
    Classes classes = new Classes();
    declareWithDefault(classes, "Top");
    noisy(classes.declareInterface("Plain", "Top"), "Plain");
    declareWithDefault(classes, "Side");
    declareWithDefault(classes, "Left", "Plain");
    declareWithDefault(classes, "Right", "Side", "Top");
    declareWithDefault(classes, "Parents");
    Classes.returning(noisy(classes.declareInterface("Private"), "Private"), ACC_PRIVATE, "own", "");
    noisy(classes.declare(ACC_PUBLIC, "Parent", OBJECT, "Parents"), "Parent");
    noisy(classes.declare(ACC_PUBLIC, "Child", "Parent", "Right", "Private", "Left", "Top"), "Child");
    Report.value("order", () -> Class.forName("Child", true, classes));
  }

  public static void main(String[] args) {
    for (boolean inInterface : new boolean[] {false, true}) {
      fail(new StackOverflowError("deep"), inInterface);
      fail(new OutOfMemoryError("full"), inInterface);
      fail(new InternalError(), inInterface);
      fail(new AssertionError("wrong"), inInterface);
      fail(new java.io.IOException("checked"), inInterface);
    }
    order();
  }
}

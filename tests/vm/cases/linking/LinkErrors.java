// Classes that disagree with each other, and how calls are selected among those that agree.
// fermata:
// fermata: -XX:CollectEvery=100
import java.util.function.Consumer;
import jdk.internal.org.objectweb.asm.*;

@SuppressWarnings("deprecation")
public class LinkErrors implements Opcodes {
  static final String OBJECT = Classes.OBJECT, RESULT = Classes.RESULT;
  static final Classes classes = new Classes();

  static void call(int opcode, String receiver, String holder, String name) {
    Report.value(opcode + " " + receiver + " " + holder + "." + name, classes.expression(code -> {
      if (receiver != null) Classes.construct(code, receiver);
      code.visitMethodInsn(opcode, holder, name, RESULT, opcode == INVOKEINTERFACE);
    }));
  }

  static void load(String name) {
    Report.value("load " + name, () -> Class.forName(name, true, classes));
  }

  static void members() {
    ClassWriter target = classes.declare(ACC_PUBLIC, "p/Target", OBJECT);
    Classes.returning(target, ACC_PUBLIC | ACC_STATIC, "shared", "static");
    Classes.returning(target, ACC_PUBLIC | ACC_FINAL, "last", "final");
    Classes.returning(target, ACC_PRIVATE, "own", "private");
    Classes.returning(target, ACC_PROTECTED, "family", "protected");
    Classes.returning(target, 0, "local", "p");
    target.visitMethod(ACC_PUBLIC | ACC_NATIVE, "foreign", RESULT, null, null);
    target.visitField(ACC_PUBLIC | ACC_STATIC | ACC_FINAL, "constant", "Ljava/lang/String;", null, "constant");
    for (String name : new String[] {"shared", "last", "own", "family", "local", "foreign", "absent"}) {
      call(INVOKEVIRTUAL, "p/Target", "p/Target", name);
      call(INVOKESTATIC, null, "p/Target", name);
    }
    call(INVOKEINTERFACE, "p/Target", "p/Target", "last");
    for (int opcode : new int[] {GETSTATIC, PUTSTATIC, GETFIELD}) {
      for (String name : new String[] {"constant", "absent"}) {
        Report.value(opcode + " " + name, classes.expression(code -> {
          code.visitInsn(ACONST_NULL);
          code.visitInsn(ACONST_NULL);
          code.visitFieldInsn(opcode, "p/Target", name, "Ljava/lang/String;");
        }));
      }
    }
    // A method of another package does not override one that is private to its own.
    Classes.returning(classes.declare(ACC_PUBLIC, "q/Stranger", "p/Target"), ACC_PUBLIC, "local", "q");
    Classes.returning(classes.declare(ACC_PUBLIC, "p/Returned", "q/Stranger"), 0, "local", "p again");
    for (String receiver : new String[] {"q/Stranger", "p/Returned"}) {
      String caller = "p/Calls" + receiver.substring(2);
      Classes.method(classes.declare(ACC_PUBLIC, caller, OBJECT), ACC_PUBLIC | ACC_STATIC, "run", RESULT, code -> {
        Classes.construct(code, receiver);
        code.visitMethodInsn(INVOKEVIRTUAL, "p/Target", "local", RESULT, false);
        code.visitInsn(ARETURN);
      });
      call(INVOKESTATIC, null, caller, "run");
    }
  }

  static void interfaces() {
    Classes.returning(classes.declareInterface("Left"), ACC_PUBLIC, "pick", "left");
    Classes.returning(classes.declareInterface("Right"), ACC_PUBLIC, "pick", "right");
    Classes.returning(classes.declareInterface("Both", "Left", "Right"), ACC_PUBLIC, "pick", "both");
    classes.declareInterface("Withdrawn", "Left").visitMethod(ACC_PUBLIC | ACC_ABSTRACT, "pick", RESULT, null, null);
    classes.declare(ACC_PUBLIC, "Torn", OBJECT, "Left", "Right");
    classes.declare(ACC_PUBLIC, "Settled", "Torn", "Both");
    classes.declare(ACC_PUBLIC, "Empty", OBJECT, "Withdrawn");
    Classes.returning(classes.declare(ACC_PUBLIC, "Shy", OBJECT, "Left"), 0, "pick", "shy");
    Classes.returning(classes.declare(ACC_PUBLIC, "Masked", OBJECT, "Left"), ACC_PRIVATE, "pick", "masked");
    for (String receiver : new String[] {"Settled", "Empty", "Shy", "Masked", "p/Target"}) {
      Report.kind(receiver, classes.expression(code -> {
        Classes.construct(code, receiver);
        code.visitMethodInsn(INVOKEINTERFACE, "Left", "pick", RESULT, true);
      }));
    }
    call(INVOKEVIRTUAL, "Torn", "Torn", "pick");
    call(INVOKEVIRTUAL, "Settled", "Torn", "pick");
    call(INVOKEVIRTUAL, "Settled", "Left", "pick");
    Report.value("new interface", classes.expression(code -> Classes.construct(code, "Left")));
  }

  static void hierarchies() {
    classes.declare(0, "p/Private", OBJECT);
    Classes.seal(classes.declare(ACC_PUBLIC, "Sealed", OBJECT), "Allowed");
    Classes.returning(classes.declare(ACC_PUBLIC, "Overrider", "p/Target"), ACC_PUBLIC, "last", "again");
    String[][] pairs = {{"Allowed", "Sealed"}, {"Intruder", "Sealed"}, {"Text", "java/lang/String"}, {"Orphan", "Absent"},
        {"Confused", "Left"}, {"Spy", "p/Private"}, {"Circle", "Circle"}, {"Inside", "jdk/internal/misc/VM"}};
    for (String[] pair : pairs) {
      classes.declare(ACC_PUBLIC, pair[0], pair[1]);
      load(pair[0]);
    }
    load("Overrider");
    classes.declare(ACC_PUBLIC, "Implementer", OBJECT, "p/Target");
    load("Implementer");
    Report.value("private class", classes.expression(code -> code.visitLdcInsn(Type.getType("[Lp/Private;"))));
    Report.value("closed package", classes.expression(code -> code.visitLdcInsn(Type.getObjectType("jdk/internal/misc/VM"))));
  }

  static void unbalancedLocks() {
    for (int opcode : new int[] {MONITORENTER, MONITOREXIT}) {
      Report.kind("unbalanced " + opcode, classes.expression(code -> {
        code.visitLdcInsn("lock");
        code.visitInsn(DUP);
        code.visitInsn(opcode);
      }));
    }
  }

  // The local holds a reference at one call of the subroutine and an int at the other.
  static void subroutines() {
    Label subroutine = new Label();
    Consumer<MethodVisitor> body = code -> {
      Label end = new Label();
      code.visitInsn(ICONST_5);
      code.visitVarInsn(ISTORE, 0);
      code.visitJumpInsn(JSR, subroutine);
      Classes.construct(code, "java/util/ArrayList");
      code.visitVarInsn(ASTORE, 0);
      code.visitJumpInsn(JSR, subroutine);
      code.visitJumpInsn(GOTO, end);
      code.visitLabel(subroutine);
      code.visitVarInsn(ASTORE, 1);
      code.visitMethodInsn(INVOKESTATIC, "java/lang/System", "gc", "()V", false);
      code.visitVarInsn(RET, 1);
      code.visitLabel(end);
      code.visitVarInsn(ALOAD, 0);
    };
    Report.value("subroutine", new Classes(V1_4, null).expression(body));
    Report.kind("old and wrong", new Classes(V1_4, null).expression(code -> code.visitInsn(ICONST_0)));
    Report.kind("new and wrong", classes.expression(code -> code.visitInsn(ICONST_0)));
  }

  public static void main(String[] arguments) {
    members();
    interfaces();
    hierarchies();
    unbalancedLocks();
    subroutines();
  }
}

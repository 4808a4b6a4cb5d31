// Overriding across packages and class file versions, and the loader constraints that inheritance imposes.
// fermata: -Xint
// fermata: -Xbatch -XX:CompileThreshold=100
import java.util.function.Consumer;
import jdk.internal.org.objectweb.asm.*;

public class Inheritance implements Opcodes {
  static final String OBJECT = Classes.OBJECT, RESULT = Classes.RESULT, TAKES_VALUE = "(LValue;)V";
  static final int HOT = 1_000;

  // The caller knows the class of the receiver, and runs often enough to be compiled.
  static void call(String label, Classes classes, String receiver, int opcode, String holder) {
    Report.Expression call = classes.expression(code -> {
      Classes.construct(code, receiver);
      code.visitMethodInsn(opcode, holder, "name", RESULT, opcode == INVOKEINTERFACE);
    });
    Report.kind(label, () -> {
      Object first = call.evaluate();
      for (int round = 0; round < HOT; round++) Checks.check(call.evaluate() == first, label + " changes");
      return first;
    });
  }

  static void overriding(int version) {
    Classes classes = new Classes(version, ClassLoader.getSystemClassLoader());
    Classes.returning(classes.declare(ACC_PUBLIC, "p/Top", OBJECT), ACC_PUBLIC, "name", "Top");
    Classes.returning(classes.declare(ACC_PUBLIC, "p/Middle", "p/Top"), 0, "name", "Middle");
    Classes.returning(classes.declare(ACC_PUBLIC, "q/Bottom", "p/Middle"), ACC_PUBLIC, "name", "Bottom");
    Classes.returning(classes.declare(V17, ACC_PUBLIC, "r/Newer", "q/Bottom"), ACC_PUBLIC, "name", "Newer");
    call(version + " Top.name on Bottom", classes, "q/Bottom", INVOKEVIRTUAL, "p/Top");
    call(version + " Bottom.name on Bottom", classes, "q/Bottom", INVOKEVIRTUAL, "q/Bottom");
    call(version + " Top.name on Newer", classes, "r/Newer", INVOKEVIRTUAL, "p/Top");
  }

  static void finalBehindPublic() {
    Classes classes = new Classes();
    Classes.returning(classes.declare(ACC_PUBLIC, "p/Top", OBJECT), ACC_FINAL, "name", "Top");
    Classes.returning(classes.declare(ACC_PUBLIC, "q/Middle", "p/Top"), ACC_PUBLIC, "name", "Middle");
    Classes.returning(classes.declare(ACC_PUBLIC, "p/Bottom", "q/Middle"), ACC_PUBLIC, "name", "Bottom");
    Report.value("a final method behind a public one", () -> classes.loadClass("p.Bottom"));
  }

  static void implementationThatIsNotPublic() {
    Classes classes = new Classes();
    Classes.returning(classes.declareInterface("Named"), ACC_PUBLIC, "name", "Named");
    classes.declare(ACC_PUBLIC, "Base", OBJECT, "Named");
    Classes.returning(classes.declare(ACC_PUBLIC, "Shy", "Base"), ACC_PROTECTED, "name", "Shy");
    call("a protected method through a class", classes, "Shy", INVOKEVIRTUAL, "Base");
    call("and through the interface", classes, "Shy", INVOKEINTERFACE, "Named");
  }

  static void taking(ClassWriter writer, int access) {
    if ((access & ACC_ABSTRACT) != 0) {
      writer.visitMethod(access, "take", TAKES_VALUE, null, null);
    } else {
      Classes.method(writer, access, "take", TAKES_VALUE, code -> code.visitInsn(RETURN));
    }
  }

  static Class<?> defineValue(Classes classes) {
    return classes.define(classes.declare(ACC_PUBLIC, "Value", OBJECT).toByteArray());
  }

  // Each of two loaders has a Value. The inner one defines its own either before it links Child, or after.
  static void constraint(String label, Consumer<Classes> declareInner) {
    for (boolean isLate : new boolean[] {false, true}) {
      Classes outer = new Classes(), inner = new Classes(V17, outer);
      taking(outer.declareInterface("Default"), ACC_PUBLIC);
      taking(outer.declareInterface("Abstract"), ACC_PUBLIC | ACC_ABSTRACT);
      outer.declare(ACC_PUBLIC, "InheritsDefault", OBJECT, "Default");
      outer.declare(ACC_PUBLIC | ACC_ABSTRACT, "InheritsAbstract", OBJECT, "Abstract");
      taking(outer.declare(ACC_PUBLIC, "Public", OBJECT), ACC_PUBLIC);
      taking(outer.declare(ACC_PUBLIC, "Protected", OBJECT), ACC_PROTECTED);
      taking(outer.declare(ACC_PUBLIC, "Local", OBJECT), 0);
      defineValue(outer);
      declareInner.accept(inner);
      if (!isLate) defineValue(inner);
      Report.kind(label, () -> Class.forName("Child", true, inner));
      if (isLate) Report.kind("  and then its Value", () -> defineValue(inner));
    }
  }

  static void constraints() {
    for (String parent : new String[] {"InheritsDefault", "InheritsAbstract", "Public", "Protected", "Local"}) {
      for (int access : new int[] {ACC_PUBLIC, ACC_PUBLIC | ACC_ABSTRACT, ACC_PRIVATE}) {
        constraint(access + " below " + parent, inner -> taking(inner.declare(ACC_PUBLIC, "Child", parent), access));
      }
    }
    constraint("implements", inner -> taking(inner.declare(ACC_PUBLIC, "Child", OBJECT, "Abstract"), ACC_PUBLIC));
    for (String parent : new String[] {"Public", "InheritsDefault"}) {
      constraint("implements with a method of " + parent, inner -> {
        taking(inner.declareInterface("Own"), ACC_PUBLIC | ACC_ABSTRACT);
        inner.declare(ACC_PUBLIC, "Child", parent, "Own");
      });
    }
    constraint("one default overrides another", inner -> {
      taking(inner.declareInterface("Own", "Default"), ACC_PUBLIC);
      inner.declare(ACC_PUBLIC, "Child", "InheritsDefault", "Own");
    });
    constraint("only inherits", inner -> inner.declare(ACC_PUBLIC, "Child", "InheritsDefault"));
  }

  public static void main(String[] args) {
    for (int version : new int[] {V1_5, V1_6, V1_7, V17}) overriding(version);
    finalBehindPublic();
    implementationThatIsNotPublic();
    constraints();
  }
}

// Bytecode that javac never writes, first interpreted and then compiled.
// fermata: -Xint
// fermata: -Xbatch -XX:CompileThreshold=100
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;
import jdk.internal.org.objectweb.asm.*;

public class Bytecodes implements Opcodes {
  static final String SUBJECT = "Subject";
  static final int HOT = 200;
  static final int[] INPUTS = {0, 1, 2, -1, 0x18182, Integer.MIN_VALUE, Integer.MAX_VALUE};

  // The body is that of applyAsInt, in a class whose version needs no stack maps.
  static void check(String label, int access, Consumer<ClassWriter> members, Consumer<MethodVisitor> body) {
    Classes classes = new Classes(V1_5, ClassLoader.getSystemClassLoader());
    ClassWriter writer = classes.declare(ACC_PUBLIC, SUBJECT, Classes.OBJECT, "java/util/function/IntUnaryOperator");
    members.accept(writer);
    Classes.method(writer, access, "applyAsInt", "(I)I", body.andThen(code -> code.visitInsn(IRETURN)));
    Report.kind(label, () -> {
      var subject = (IntUnaryOperator) classes.loadClass(SUBJECT).getConstructor().newInstance();
      Set<String> outcomes = new LinkedHashSet<>();
      for (int round = 0; round < HOT; round++) {
        StringBuilder outcome = new StringBuilder();
        for (int input : INPUTS) {
          try {
            outcome.append(subject.applyAsInt(input)).append(' ');
          } catch (RuntimeException thrown) {
            outcome.append(thrown.getClass().getSimpleName()).append(' ');
          }
        }
        outcomes.add(outcome + (Thread.holdsLock(subject) ? "locked" : ""));
      }
      return outcomes;
    });
  }

  static void check(String label, Consumer<MethodVisitor> body) {
    check(label, ACC_PUBLIC, writer -> {}, body);
  }

  static void emit(MethodVisitor code, int... opcodes) {
    for (int opcode : opcodes) code.visitInsn(opcode);
  }

  static void narrowing(String type) {
    for (int access : new int[] {0, ACC_VOLATILE, ACC_STATIC, ACC_STATIC | ACC_VOLATILE}) {
      boolean isStatic = (access & ACC_STATIC) != 0;
      Consumer<ClassWriter> field = writer -> writer.visitField(access, "f", type, null, null);
      check("field " + type + " " + access, ACC_PUBLIC, field, code -> {
        code.visitVarInsn(ALOAD, 0);
        code.visitInsn(DUP);
        code.visitVarInsn(ILOAD, 1);
        code.visitFieldInsn(isStatic ? PUTSTATIC : PUTFIELD, SUBJECT, "f", type);
        code.visitFieldInsn(isStatic ? GETSTATIC : GETFIELD, SUBJECT, "f", type);
      });
    }
    check("result " + type, ACC_PUBLIC, writer -> Classes.method(writer, ACC_STATIC, "pass", "(I)" + type, code -> {
      code.visitVarInsn(ILOAD, 0);
      code.visitInsn(IRETURN);
    }), code -> {
      code.visitVarInsn(ILOAD, 1);
      code.visitMethodInsn(INVOKESTATIC, SUBJECT, "pass", "(I)" + type, false);
    });
    check("ConstantValue " + type, ACC_PUBLIC, writer -> writer.visitField(ACC_STATIC, "f", type, null, 0x18183),
        code -> code.visitFieldInsn(GETSTATIC, SUBJECT, "f", type));
  }

  static void element(int type, int store, int load) {
    check("element " + type, code -> {
      code.visitInsn(ICONST_1);
      code.visitIntInsn(NEWARRAY, type);
      emit(code, ICONST_0, DUP2);
      code.visitVarInsn(ILOAD, 1);
      emit(code, store, load);
    });
  }

  // The reader is compiled before the field changes again.
  static void reassignedFinal() {
    check("a static final field assigned by any method", ACC_PUBLIC, writer -> {
      writer.visitField(ACC_STATIC | ACC_FINAL, "f", "I", null, null);
      Classes.method(writer, ACC_STATIC, "read", "()I", code -> {
        code.visitFieldInsn(GETSTATIC, SUBJECT, "f", "I");
        code.visitInsn(IRETURN);
      });
    }, code -> {
      code.visitVarInsn(ILOAD, 1);
      code.visitFieldInsn(PUTSTATIC, SUBJECT, "f", "I");
      code.visitMethodInsn(INVOKESTATIC, SUBJECT, "read", "()I", false);
    });
  }

  static void locking(String label, int access, int... opcodes) {
    check(label, ACC_PUBLIC | access, writer -> {}, code -> {
      for (int opcode : opcodes) {
        code.visitVarInsn(ALOAD, 0);
        code.visitInsn(opcode);
      }
      code.visitInsn(ICONST_1);
    });
  }

  static void locking() {
    for (int access : new int[] {0, ACC_SYNCHRONIZED}) {
      locking("enters " + access, access, MONITORENTER);
      locking("exits " + access, access, MONITOREXIT);
      locking("exits and enters " + access, access, MONITOREXIT, MONITORENTER);
      locking("enters twice " + access, access, MONITORENTER, MONITORENTER, MONITOREXIT);
    }
    check("exits its caller's monitor", ACC_PUBLIC | ACC_SYNCHRONIZED,
        writer -> Classes.method(writer, 0, "exit", "()I", code -> {
      code.visitVarInsn(ALOAD, 0);
      emit(code, MONITOREXIT, ICONST_1, IRETURN);
    }), code -> {
      code.visitVarInsn(ALOAD, 0);
      code.visitMethodInsn(INVOKEVIRTUAL, SUBJECT, "exit", "()I", false);
    });
    check("throws with a monitor", code -> {
      code.visitVarInsn(ALOAD, 0);
      emit(code, MONITORENTER, ICONST_1);
      code.visitVarInsn(ILOAD, 1);
      code.visitInsn(IDIV);
      code.visitVarInsn(ALOAD, 0);
      code.visitInsn(MONITOREXIT);
    });
    check("exits out of order", code -> {
      for (int opcode : new int[] {MONITORENTER, MONITOREXIT}) {
        code.visitVarInsn(ALOAD, 0);
        code.visitInsn(opcode);
        code.visitLdcInsn("other");
        code.visitInsn(opcode);
      }
      code.visitInsn(ICONST_1);
    });
  }

  static void switching(String label, boolean isTable, int... keys) {
    check(label, code -> {
      Label[] cases = new Label[keys.length];
      java.util.Arrays.setAll(cases, index -> new Label());
      Label otherwise = new Label();
      code.visitVarInsn(ILOAD, 1);
      if (isTable) {
        code.visitTableSwitchInsn(keys[0], keys[keys.length - 1], otherwise, cases);
      } else {
        code.visitLookupSwitchInsn(otherwise, keys, cases);
      }
      for (int index = 0; index < keys.length; index++) {
        code.visitLabel(cases[index]);
        code.visitLdcInsn(index);
        code.visitInsn(IRETURN);
      }
      code.visitLabel(otherwise);
      code.visitInsn(ICONST_M1);
    });
  }

  static void control() {
    int least = Integer.MIN_VALUE, most = Integer.MAX_VALUE;
    switching("the lowest table", true, least, least + 1, least + 2, least + 3, least + 4, least + 5);
    switching("the highest table", true, most - 5, most - 4, most - 3, most - 2, most - 1, most);
    switching("the widest lookup", false, least, -2, -1, 0, 1, 3, most);
    switching("an empty lookup", false);
    check("wide locals and nested subroutines", code -> {
      Label outer = new Label(), inner = new Label(), end = new Label();
      code.visitVarInsn(ILOAD, 1);
      code.visitVarInsn(ISTORE, 300);
      code.visitJumpInsn(JSR, outer);
      code.visitJumpInsn(JSR, outer);
      code.visitJumpInsn(GOTO, end);
      code.visitLabel(outer);
      code.visitVarInsn(ASTORE, 301);
      code.visitJumpInsn(JSR, inner);
      code.visitIincInsn(300, -32768);
      code.visitVarInsn(RET, 301);
      code.visitLabel(inner);
      code.visitVarInsn(ASTORE, 2);
      code.visitVarInsn(ILOAD, 300);
      Label early = new Label();
      code.visitJumpInsn(IFLE, early);
      code.visitVarInsn(RET, 2);
      code.visitLabel(early);
      code.visitVarInsn(RET, 301);
      code.visitLabel(end);
      code.visitVarInsn(ILOAD, 300);
    });
    check("a negative length after an empty one", code -> {
      code.visitInsn(ICONST_0);
      code.visitVarInsn(ILOAD, 1);
      code.visitMultiANewArrayInsn("[[[I", 2);
      code.visitInsn(ARRAYLENGTH);
    });
  }

  public static void main(String[] args) {
    for (String type : new String[] {"Z", "B", "C", "S"}) narrowing(type);
    element(T_BOOLEAN, BASTORE, BALOAD);
    element(T_BYTE, BASTORE, BALOAD);
    element(T_CHAR, CASTORE, CALOAD);
    element(T_SHORT, SASTORE, SALOAD);
    reassignedFinal();
    locking();
    control();
  }
}

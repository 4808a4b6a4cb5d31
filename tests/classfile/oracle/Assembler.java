// Writes a class named Sample, exactly as told: nothing is computed or checked.
import java.util.function.Consumer;
import jdk.internal.org.objectweb.asm.ClassWriter;
import jdk.internal.org.objectweb.asm.Label;
import jdk.internal.org.objectweb.asm.MethodVisitor;
import jdk.internal.org.objectweb.asm.Opcodes;

final class Assembler {
  static final String NAME = "Sample";
  static final String OBJECT = "java/lang/Object";
  static final String THROWABLE = "java/lang/Throwable";

  final ClassWriter writer = new ClassWriter(0);
  private int maxSlots = 8;

  Assembler(int version, int flags, String superclass, String... interfaces) {
    writer.visit(version, Opcodes.ACC_PUBLIC | flags, NAME, null, superclass, interfaces);
  }

  Assembler(int version) {
    this(version, 0, OBJECT);
  }

  /** Sets max_stack and max_locals for the methods that follow. */
  Assembler slots(int count) {
    maxSlots = count;
    return this;
  }

  Assembler with(Consumer<ClassWriter> addition) {
    addition.accept(writer);
    return this;
  }

  Assembler method(int flags, String name, String descriptor, Consumer<Code> body) {
    Code code = new Code(writer.visitMethod(Opcodes.ACC_PUBLIC | flags, name, descriptor, null, null));
    body.accept(code);
    code.visitMaxs(maxSlots, maxSlots);
    return this;
  }

  byte[] bytes() {
    return writer.toByteArray();
  }

  static final class Code extends MethodVisitor {
    private Code(MethodVisitor target) {
      super(Opcodes.ASM8, target);
    }

    Code op(int... opcodes) {
      for (int opcode : opcodes) visitInsn(opcode);
      return this;
    }

    Code local(int opcode, int slot) {
      visitVarInsn(opcode, slot);
      return this;
    }

    Code constant(Object value) {
      visitLdcInsn(value);
      return this;
    }

    Code type(int opcode, String name) {
      visitTypeInsn(opcode, name);
      return this;
    }

    Code field(int opcode, String holder, String name, String descriptor) {
      visitFieldInsn(opcode, holder, name, descriptor);
      return this;
    }

    Code call(int opcode, String holder, String name, String descriptor) {
      visitMethodInsn(opcode, holder, name, descriptor, opcode == Opcodes.INVOKEINTERFACE);
      return this;
    }

    Code construct(String holder) {
      return call(Opcodes.INVOKESPECIAL, holder, "<init>", "()V");
    }

    Code jump(int opcode, Label target) {
      visitJumpInsn(opcode, target);
      return this;
    }

    Code at(Label label) {
      visitLabel(label);
      return this;
    }

    Label here() {
      Label label = new Label();
      visitLabel(label);
      return label;
    }

    Code frame(Object[] locals, Object... stack) {
      visitFrame(Opcodes.F_FULL, locals.length, locals, stack.length, stack);
      return this;
    }

    Code sameFrame() {
      visitFrame(Opcodes.F_SAME, 0, null, 0, null);
      return this;
    }
  }
}

import jdk.internal.org.objectweb.asm.*;

/** Class files that differ from javac's in more than their text. */
final class Rewriting {
  /** The same class with `count` constants before all others, and `count` instructions before each method's own. */
  static byte[] shifted(byte[] bytes, int count) {
    return withPrologue(bytes, count, Opcodes.NOP);
  }

  static byte[] unverifiable(byte[] bytes) {
    return withPrologue(bytes, 1, Opcodes.POP);
  }

  private static byte[] withPrologue(byte[] bytes, int count, int opcode) {
    ClassWriter writer = new ClassWriter(0);
    for (int i = 0; i < count; i++) writer.newConst(1000L + i);
    new ClassReader(bytes).accept(new ClassVisitor(Opcodes.ASM8, writer) {
      public MethodVisitor visitMethod(int access, String name, String descriptor, String signature, String[] exceptions) {
        return new MethodVisitor(api, super.visitMethod(access, name, descriptor, signature, exceptions)) {
          public void visitCode() {
            super.visitCode();
            for (int i = 0; i < count; i++) visitInsn(opcode);
          }
        };
      }
    }, 0);
    return writer.toByteArray();
  }
}

// New code for Object.<init> must keep its receiver, which its returns register for finalization.
// options: -agentlib:Jvmti
// fermata: -Xint
// fermata: -Xbatch
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import jdk.internal.org.objectweb.asm.*;

@SuppressWarnings("deprecation")
public class RedefinedObjectConstructor implements Opcodes {
  static final int HOT = 20_000;
  static final Semaphore finalized = new Semaphore(0);

  static class Mortal {
    @Override
    protected void finalize() {
      finalized.release();
    }
  }

  static byte[] storingInto(int local) {
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    new ClassReader(ClassFiles.read("java/lang/Object")).accept(new ClassVisitor(ASM8, writer) {
      @Override
      public MethodVisitor visitMethod(int access, String name, String descriptor, String signature, String[] thrown) {
        MethodVisitor code = super.visitMethod(access, name, descriptor, signature, thrown);
        if (name.equals("<init>")) {
          code.visitInsn(ICONST_1);
          code.visitVarInsn(ISTORE, local);
        }
        return code;
      }
    }, 0);
    return writer.toByteArray();
  }

  public static void main(String[] args) throws InterruptedException {
    System.out.println("overwriting the receiver is refused: " + (Jvmti.redefine(Object.class, storingInto(0)) != 0));
    System.out.println("another local: " + Jvmti.redefine(Object.class, storingInto(1)));
    for (int round = 0; round < HOT; round++) new Mortal();
    do System.gc(); while (!finalized.tryAcquire(HOT, 10, TimeUnit.MILLISECONDS));
    System.out.println("all are finalized");
  }
}

// "write" makes patch/, in which Thread.isAlive is native, as in early updates of JDK 17. "run" tries that method.
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Semaphore;
import jdk.internal.org.objectweb.asm.*;

public class NativeIsAlive {
  static void write() throws Exception {
    ClassWriter writer = new ClassWriter(0);
    new ClassReader("java.lang.Thread").accept(new ClassVisitor(Opcodes.ASM8, writer) {
      @Override
      public MethodVisitor visitMethod(int access, String name, String descriptor, String signature, String[] thrown) {
        if (!name.equals("isAlive")) return super.visitMethod(access, name, descriptor, signature, thrown);
        super.visitMethod(access | Opcodes.ACC_NATIVE, name, descriptor, signature, thrown);
        return null;
      }
    }, 0);
    Files.write(Files.createDirectories(Path.of("patch/java/lang")).resolve("Thread.class"), writer.toByteArray());
  }

  static void run() throws Exception {
    Semaphore end = new Semaphore(0);
    Thread thread = new Thread(end::acquireUninterruptibly);
    boolean before = thread.isAlive();
    thread.start();
    boolean during = thread.isAlive();
    end.release();
    thread.join();
    boolean isNative = Modifier.isNative(Thread.class.getMethod("isAlive").getModifiers());
    System.out.printf("%s %s: %b %b %b%n", System.getProperty("java.vm.name"), isNative ? "native" : "Java", before,
        during, thread.isAlive());
  }

  public static void main(String[] arguments) throws Exception {
    if (arguments[0].equals("write")) write();
    else run();
  }
}

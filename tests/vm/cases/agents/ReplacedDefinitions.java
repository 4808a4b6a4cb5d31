// A replaced definition is freed once no frame runs it, and stack traces from it keep their files and lines.
// HotSpot forgets those.
// options: -agentlib:Jvmti -XX:MaxMetaspaceSize=4m
// fermata: -Xint
// fermata: -XX:CompileThreshold=20
// labels: slow
import java.lang.reflect.*;
import java.util.*;
import java.util.concurrent.Semaphore;
import jdk.internal.org.objectweb.asm.*;

public class ReplacedDefinitions implements Opcodes {
  public static Runnable inside = () -> {};

  // Its method calls `inside` on line `number`, and returns a text of its own.
  static byte[] version(int number) {
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    writer.visit(V17, ACC_PUBLIC, "Subject", null, Classes.OBJECT, null);
    writer.visitSource("File" + number % 3, null);
    Classes.method(writer, ACC_PUBLIC | ACC_STATIC, "run", Classes.RESULT, code -> {
      Label start = new Label();
      code.visitLabel(start);
      code.visitLineNumber(number, start);
      code.visitFieldInsn(GETSTATIC, "ReplacedDefinitions", "inside", "Ljava/lang/Runnable;");
      code.visitMethodInsn(INVOKEINTERFACE, "java/lang/Runnable", "run", "()V", true);
      code.visitLdcInsn(number + " ".repeat(1000));
      code.visitInsn(ARETURN);
    });
    return writer.toByteArray();
  }

  static final Class<?> SUBJECT = new Classes().define(version(1));
  static final Method RUN = SUBJECT.getDeclaredMethods()[0];

  static String run() throws Exception {
    return ((String) RUN.invoke(null)).strip();
  }

  static String placeIn(StackTraceElement[] trace) {
    return Arrays.stream(trace).filter(frame -> frame.getClassName().equals("Subject")).findAny().get().toString();
  }

  static long usedMemory() {
    System.gc();
    return Jvmti.allocatedByMalloc() + Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
  }

  static void churn(int rounds) throws Exception {
    for (int number = 10; number < 10 + rounds; number++) {
      if (number % 2 == 0) Jvmti.replace(SUBJECT, version(number));
      else if (Jvmti.retransform(SUBJECT) != 0) throw new AssertionError();
      if (!run().equals("" + (number & ~1))) throw new AssertionError(number);
    }
  }

  public static void main(String[] arguments) throws Exception {
    List<Throwable> thrown = new ArrayList<>();
    List<StackWalker.StackFrame> walked = new ArrayList<>();
    inside = () -> {
      thrown.add(new Throwable());
      walked.add(StackWalker.getInstance().walk(frames -> frames.skip(1).findFirst().get()));
    };
    for (int number = 2; number <= 4; number++) {
      run();
      Jvmti.replace(SUBJECT, version(number));
    }

    Semaphore resume = new Semaphore(0);
    long[] obsolete = new long[1];
    inside = () -> {
      resume.acquireUninterruptibly();
      obsolete[0] = Jvmti.methodAt(3);
    };
    Thread waiter = Waits.start("waiter", () -> System.out.println("the waiting frame answers " + run()));
    Waits.until(resume::hasQueuedThreads);

    inside = () -> {};
    churn(1_000);
    long before = usedMemory();
    churn(10_000);
    System.out.println("memory is flat: " + (usedMemory() - before < 1 << 20));

    for (Throwable each : thrown) System.out.println("thrown at " + placeIn(each.getStackTrace()));
    for (var each : walked) System.out.println("walked at " + each);
    System.out.println("waiting at " + placeIn(waiter.getStackTrace()));
    resume.release();
    waiter.join();
    System.out.println("its method: " + Jvmti.nameOf(obsolete[0]) + ", obsolete " + Jvmti.isObsolete(obsolete[0]));
    System.gc();
    System.out.println("once freed: " + Arrays.toString(Jvmti.errorsFor(obsolete[0])));

    // Definitions that are still running count towards the limit.
    inside = ReplacedDefinitions::replaceAndRecurse;
    run();
    System.out.println("after they have ended: error " + Jvmti.redefine(SUBJECT, LARGE));
  }

  static final byte[] LARGE = padded(version(5));

  static byte[] padded(byte[] bytes) {
    ClassWriter writer = new ClassWriter(0);
    for (int i = 0; i < 30_000; i++) writer.newConst(i);
    new ClassReader(bytes).accept(writer, 0);
    return writer.toByteArray();
  }

  static void replaceAndRecurse() {
    int error = Jvmti.redefine(SUBJECT, LARGE);
    try {
      if (error == 0) run();
      else System.out.println("too many running definitions: error " + error);
    } catch (Exception failure) {
      throw new AssertionError(failure);
    }
  }
}

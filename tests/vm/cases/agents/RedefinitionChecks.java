// What a replacement may be, whatever its version, and what agents then see of its methods.
// options: -agentlib:Jvmti
// fermata:
// fermata: -Xcomp
import java.lang.invoke.*;
import java.util.*;
import java.util.function.Consumer;
import jdk.internal.org.objectweb.asm.*;

public class RedefinitionChecks implements Opcodes {
  static final int STATIC = ACC_PUBLIC | ACC_STATIC;

  static byte[] subject(int version, String parent, Consumer<ClassWriter> members) {
    ClassWriter writer = new ClassWriter(0);
    writer.visit(version, ACC_PUBLIC, "Subject", null, parent, null);
    members.accept(writer);
    return writer.toByteArray();
  }

  static byte[] running(int version, Consumer<MethodVisitor> body) {
    return subject(version, Classes.OBJECT, writer -> {
      MethodVisitor code = writer.visitMethod(STATIC, "run", Classes.RESULT, null, null);
      body.accept(code);
      code.visitInsn(ARETURN);
      code.visitMaxs(4, 2);
    });
  }

  static byte[] answering(int version, String answer) {
    return running(version, code -> code.visitLdcInsn(answer));
  }

  static void attempt(String label, byte[] first, byte[] next) {
    Class<?> type = new Classes().define(first);
    int error = Jvmti.redefine(type, next);
    Report.kind(label + ", error " + error, () -> type.getMethod("run").invoke(null));
  }

  static void callMissingAsNumber(MethodVisitor code) {
    code.visitInsn(ACONST_NULL);
    code.visitTypeInsn(CHECKCAST, "Missing");
    code.visitMethodInsn(INVOKEVIRTUAL, "java/lang/Number", "toString", "()Ljava/lang/String;", false);
  }

  static void verification(int version) {
    Map<String, Consumer<MethodVisitor>> bodies = new LinkedHashMap<>();
    bodies.put("sound", code -> code.visitLdcInsn("new"));
    bodies.put("an int as a reference", code -> code.visitInsn(ICONST_1));
    bodies.put("an empty stack", code -> {});
    bodies.put("an unset local", code -> code.visitVarInsn(ALOAD, 1));
    bodies.put("an uninitialized object", code -> code.visitTypeInsn(NEW, Classes.OBJECT));
    bodies.put("a wrong receiver", code -> {
      code.visitLdcInsn("text");
      code.visitMethodInsn(INVOKEVIRTUAL, "java/lang/Number", "toString", "()Ljava/lang/String;", false);
    });
    bodies.put("a missing class", RedefinitionChecks::callMissingAsNumber);
    bodies.put("no stack map", code -> {
      Label next = new Label();
      code.visitJumpInsn(GOTO, next);
      code.visitLabel(next);
      code.visitLdcInsn("jumped");
    });
    bodies.forEach((label, body) -> attempt(version + ": " + label, answering(V1_8, "old"), running(version, body)));
  }

  static void shapes() {
    byte[] first = answering(V17, "old");
    Consumer<ClassWriter> nativeRun = writer -> writer.visitMethod(STATIC | ACC_NATIVE, "run", Classes.RESULT, null, null);
    byte[] asNative = subject(V17, Classes.OBJECT, nativeRun);
    attempt("becomes native", first, asNative);
    attempt("stops being native", asNative, first);
    attempt("no bytes", first, new byte[0]);
    attempt("cut short", first, Arrays.copyOf(first, first.length - 1));
    attempt("too new", first, answering(V17 + 1, "new"));
    attempt("another name", first, ClassFiles.replace(first, "Subject", "Subjekt"));
    attempt("another superclass", asNative, subject(V17, "java/lang/Number", nativeRun));
    attempt("a missing superclass", asNative, subject(V17, "Missing", nativeRun));
    attempt("a final superclass", asNative, subject(V17, "java/lang/String", nativeRun));
    attempt("no method", first, subject(V17, Classes.OBJECT, writer -> {}));
    attempt("a field", asNative,
        subject(V17, Classes.OBJECT, nativeRun.andThen(writer -> writer.visitField(0, "f", "I", null, null))));
    attempt("an unverifiable original", running(V17, code -> {}), first);
    attempt("an original that needs a missing class", running(V17, RedefinitionChecks::callMissingAsNumber), first);
    Runnable lambda = () -> {};
    for (Class<?> type : List.of(int.class, int[].class, lambda.getClass()))
      System.out.println("unmodifiable: " + Jvmti.redefine(type, first) + " " + Jvmti.retransform(type));
    Report.kind("initializing", Erroneous::new);
    System.out.println("erroneous: " + Jvmti.retransform(Erroneous.class) + " "
        + Jvmti.redefine(Erroneous.class, ClassFiles.read("RedefinitionChecks$Erroneous")));
  }

  static class Erroneous {
    static int zero, failure = 1 / zero;
  }

  public static Runnable inside;

  public static void callBack() {
    inside.run();
  }

  static void callBack(MethodVisitor code) {
    code.visitMethodInsn(INVOKESTATIC, "RedefinitionChecks", "callBack", "()V", false);
  }

  // Above it are callBack, the lambda's two frames and the native method.
  static final int SUBJECT_DEPTH = 4;

  // The VM copies subroutines to their callers, and agents must not notice.
  static void subroutines() throws Exception {
    Class<?> type = new Classes().define(running(V1_4, code -> {
      Label subroutine = new Label(), end = new Label();
      code.visitJumpInsn(JSR, subroutine);
      code.visitJumpInsn(JSR, subroutine);
      code.visitJumpInsn(GOTO, end);
      code.visitLabel(subroutine);
      code.visitVarInsn(ASTORE, 0);
      callBack(code);
      code.visitVarInsn(RET, 0);
      code.visitLabel(end);
      code.visitInsn(ACONST_NULL);
    }));
    var run = type.getMethod("run");
    inside = () -> System.out.println("called from " + Jvmti.locationAt(SUBJECT_DEPTH));
    run.invoke(null);
    long id = Jvmti.idOf(run);
    byte[] bytecode = Jvmti.bytecodesOf(id);
    System.out.println(bytecode.length + " bytes, from " + bytecode[0]);
    inside = () -> {};
    for (int location : new int[] {0, 3, 6, 9, 10, 13, 15, 16}) {
      Jvmti.setBreakpoint(id, location);
      run.invoke(null);
      System.out.println("hits at " + location + ": " + Jvmti.takeHits());
      Jvmti.clearBreakpoint(id, location);
    }
  }

  static byte[] callingBack(String answer) {
    return running(V17, code -> {
      callBack(code);
      code.visitLdcInsn(answer);
    });
  }

  // A running method becomes obsolete only if its code has changed.
  static void obsoleteMethods() throws Throwable {
    Class<?> type = new Classes().define(callingBack("old"));
    var run = type.getMethod("run");
    MethodHandle handle = MethodHandles.publicLookup().unreflect(run);
    long id = Jvmti.idOf(run);
    for (String answer : List.of("old", "new")) {
      inside = () -> {
        Jvmti.setBreakpoint(id, 0);
        Jvmti.replace(type, callingBack(answer));
        long running = Jvmti.methodAt(SUBJECT_DEPTH);
        System.out.println(answer + ": same id " + (running == id) + ", obsolete " + Jvmti.isObsolete(running) + " "
            + Jvmti.isObsolete(id) + ", " + Jvmti.nameOf(running) + ", breakpoint " + Jvmti.clearBreakpoint(id, 0));
      };
      System.out.println(run.invoke(null));
    }
    inside = () -> {
      Jvmti.replace(type, callingBack("new"));
      Jvmti.setBreakpoint(id, 3);
    };
    System.out.println(handle.invoke() + ", hits in the running frame: " + Jvmti.takeHits());
  }

  public static void main(String[] arguments) throws Throwable {
    for (int version : new int[] {V1_1, V1_5, V1_6, V1_7}) verification(version);
    shapes();
    subroutines();
    obsoleteMethods();
  }
}

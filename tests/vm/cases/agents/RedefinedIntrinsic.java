// New code and breakpoints take effect in methods that the VM knows well. HotSpot ignores some of them.
// options: -agentlib:Jvmti
// fermata: -Xint
// fermata: -Xbatch
// arguments: redefinition breakpoints natives
// labels: slow
import java.util.*;
import jdk.internal.org.objectweb.asm.*;

public class RedefinedIntrinsic implements Opcodes {
  static volatile boolean wasFinalized;

  static class Finalizable {
    @Override
    @SuppressWarnings("deprecation")
    protected void finalize() {
      wasFinalized = true;
    }
  }

  static void redefinition() throws Exception {
    Jvmti.defineInBootLoader(KnownMethods.countsClass());
    for (var known : KnownMethods.ALL) KnownMethods.callOften(known);
    for (var known : KnownMethods.ALL) Jvmti.replace(known.type(), KnownMethods.counting(known.holder()));
    KnownMethods.reportCounts();

    new Finalizable();
    while (!wasFinalized) System.gc();

    for (var known : KnownMethods.ALL) Jvmti.replace(known.type(), KnownMethods.original(known.holder()));
    int calls = 0;
    for (var known : KnownMethods.ALL) {
      int before = known.count();
      KnownMethods.callOften(known);
      calls += known.count() - before;
    }
    System.out.println("calls of the new code after it was taken back: " + calls);
  }

  static void breakpoints() throws Exception {
    List<Object> missed = new ArrayList<>();
    for (var known : KnownMethods.ALL) {
      KnownMethods.callOften(known);
      long id = Jvmti.idOf(known.reflected());
      KnownMethods.expect(Jvmti.setBreakpoint(id, 0) == 0);
      Jvmti.takeHits();
      KnownMethods.callOften(known);
      if (Jvmti.takeHits() < KnownMethods.CALLS) missed.add(known);
      KnownMethods.expect(Jvmti.clearBreakpoint(id, 0) == 0);
    }
    System.out.println("breakpoints that were not always hit: " + missed);
  }

  static Set<Boolean> isClockStopped() {
    Set<Boolean> answers = new HashSet<>();
    for (int i = 0; i < KnownMethods.CALLS; i++) answers.add(System.currentTimeMillis() == 1);
    return answers;
  }

  // As mocking libraries do.
  static void natives() {
    byte[] original = KnownMethods.original("java/lang/System");
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    new ClassReader(original).accept(new ClassVisitor(ASM8, writer) {
      @Override
      public MethodVisitor visitMethod(int access, String name, String descriptor, String generic, String[] thrown) {
        if (!name.equals("currentTimeMillis")) return super.visitMethod(access, name, descriptor, generic, thrown);
        Classes.method(writer, access & ~ACC_NATIVE, name, descriptor, code -> {
          code.visitInsn(LCONST_1);
          code.visitInsn(LRETURN);
        });
        return null;
      }
    }, 0);
    List<Object> answers = new ArrayList<>(List.of(isClockStopped()));
    for (byte[] bytes : List.of(writer.toByteArray(), original)) {
      Jvmti.replace(System.class, bytes);
      answers.add(isClockStopped());
    }
    System.out.println("the clock stands still: " + answers);
  }

  public static void main(String[] arguments) throws Exception {
    RedefinedIntrinsic.class.getDeclaredMethod(arguments[0]).invoke(null);
  }
}

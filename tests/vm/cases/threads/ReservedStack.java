// @ReservedStackAccess: for whom it counts, and when the StackOverflowError comes.
// HotSpot is no oracle: it unlocks a synchronized method twice, and its compilers put the error off further.
// options: --add-exports=java.base/jdk.internal.misc=ALL-UNNAMED
// fermata: -Xint
// fermata: -Xint -XX:+SafepointALot -XX:CollectEvery=500
// fermata: -Xbatch
// fermata: -Xcomp
// fermata: -Xbatch -XX:-Inline
// fermata: -Xbatch -XX:+SafepointALot -XX:CollectEvery=500
import java.lang.reflect.*;
import java.util.*;
import jdk.internal.misc.Unsafe;
import jdk.internal.org.objectweb.asm.*;

public class ReservedStack {
  // The methods whose names start with "reserved" get the annotation.
  public static class Sections implements Runnable {
    public int begun, finished, passed, caughtInside;
    public boolean fails, isEndless;

    int descend(int depth, int[] cell) { return depth == 0 ? cell[0] : descend(depth - 1, cell) + 1; }

    void reservedInner() {
      // Deeper than one reflective call, so that some frame of atEnd has room to begin but not to finish.
      if (descend(isEndless ? -1 : 100, new int[] {1}) != 101) throw new AssertionError();
    }

    synchronized int reservedOuter() {
      begun++;
      try {
        reservedInner();
      } catch (StackOverflowError overflow) {
        caughtInside++;
        throw overflow;
      }
      finished++;
      return fails ? descend(20, null) : 0;
    }

    @Override
    public void run() {
      reservedOuter();
      passed++;
    }
  }

  static Runnable define(ClassLoader loader) throws Exception {
    ClassWriter writer = new ClassWriter(0);
    new ClassReader("ReservedStack$Sections").accept(new ClassVisitor(Opcodes.ASM8, writer) {
      @Override
      public MethodVisitor visitMethod(int access, String name, String type, String generic, String[] thrown) {
        MethodVisitor method = super.visitMethod(access, name, type, generic, thrown);
        if (name.startsWith("reserved"))
          method.visitAnnotation("Ljdk/internal/vm/annotation/ReservedStackAccess;", true).visitEnd();
        return method;
      }
    }, 0);
    byte[] bytes = writer.toByteArray();
    Class<?> defined = Unsafe.getUnsafe().defineClass(null, bytes, 0, bytes.length, loader, null);
    return (Runnable) defined.getConstructor().newInstance();
  }

  static final Throwable[] thrown = new Throwable[10_000];
  static int thrownCount;
  static boolean isReflective;
  static Method atEnd;

  // Runs the section in each older frame, until it has room. Reflection uses up the C++ stack first.
  public static void atEnd(Runnable section) throws Throwable {
    try {
      if (!isReflective) atEnd(section);
      else atEnd.invoke(null, section);
    } catch (StackOverflowError | InvocationTargetException overflow) {
      try {
        section.run();
      } catch (StackOverflowError | NullPointerException failure) {
        thrown[thrownCount++] = failure;
        if (failure instanceof StackOverflowError) throw failure;
      }
    }
  }

  static int take(Runnable section, String counter) throws Exception {
    Field field = section.getClass().getField(counter);
    int count = field.getInt(section);
    field.setInt(section, 0);
    return count;
  }

  static void test(String label, Runnable section) throws Throwable {
    thrownCount = 0;
    for (String counter : List.of("begun", "finished", "passed", "caughtInside")) take(section, counter);
    atEnd(section);
    long delayed = Arrays.stream(thrown, 0, thrownCount)
        .filter(error -> String.valueOf(error.getMessage()).startsWith("Delayed StackOverflowError")).count();
    int finished = take(section, "finished");
    System.out.println(label + ": torn " + (take(section, "begun") > finished) + ", caught inside "
        + (take(section, "caughtInside") > 0) + ", delayed " + (delayed > 0) + ", each one thrown "
        + (finished == delayed + take(section, "passed")) + ", locked " + Thread.holdsLock(section));
  }

  // Links and compiles all, so that the recursion and the section use up the same stack.
  static void rehearse(Runnable section) throws Throwable {
    for (int round = 0; round < 20_000; round++) section.run();
    atEnd(section);
    atEnd(section);
  }

  static void testAll() throws Throwable {
    atEnd = ReservedStack.class.getMethod("atEnd", Runnable.class);
    Runnable trusted = define(null), untrusted = define(new ClassLoader(null) {});
    for (Runnable section : List.of(trusted, untrusted)) rehearse(section);
    test("trusted", trusted);
    test("untrusted", untrusted);
    isReflective = true;
    test("through reflection", trusted);
    isReflective = false;

    // Each of these leaves the zone by an exception, after which it must be there again.
    trusted.getClass().getField("isEndless").set(trusted, true);
    for (int round = 0; round < 2; round++) Report.kind("endless", () -> { trusted.run(); return null; });
    trusted.getClass().getField("isEndless").set(trusted, false);
    test("after a true overflow", trusted);
    trusted.getClass().getField("fails").set(trusted, true);
    atEnd(trusted);
    trusted.getClass().getField("fails").set(trusted, false);
    test("after a failure", trusted);
  }

  public static void main(String[] arguments) throws Exception {
    Thread thread = new Thread(null, () -> Report.effect("all", ReservedStack::testAll), "small", 200_000);
    thread.start();
    thread.join();
  }
}

// Methods of the JDK for which the VM has shortcuts of each kind, and versions of them that count their calls.
import java.lang.ref.*;
import java.lang.reflect.Executable;
import java.math.BigInteger;
import java.util.*;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.zip.CRC32C;
import jdk.internal.org.objectweb.asm.*;
import jdk.internal.org.objectweb.asm.Type;

final class KnownMethods implements Opcodes {
  // A class in java.base with a static int for each method.
  static final String COUNTS = "java/lang/CallCounts";

  record Known(String holder, String name, String descriptor, Runnable call) {
    Class<?> type() throws Exception {
      return Class.forName(holder.replace('/', '.'));
    }

    Executable reflected() throws Exception {
      if (name.equals("<init>")) return type().getConstructor();
      return Arrays.stream(type().getDeclaredMethods())
          .filter(each -> each.getName().equals(name) && Type.getMethodDescriptor(each).equals(descriptor))
          .findAny().get();
    }

    String counter() {
      return "calls" + ALL.indexOf(this);
    }

    int count() throws Exception {
      return Class.forName(COUNTS.replace('/', '.')).getField(counter()).getInt(null);
    }

    @Override
    public String toString() {
      return holder + "." + name;
    }
  }

  static volatile Object sink;
  static volatile int number = 7;
  static volatile double real = 2;
  static final Object REFERENT = new Object();
  static final Reference<Object> WEAK = new WeakReference<>(REFERENT);
  static final AtomicInteger ATOMIC = new AtomicInteger();
  static final BigInteger BIG = BigInteger.TEN.pow(60), BIGGER = BIG.add(BIG);

  static void expect(boolean holds) {
    if (!holds) throw new AssertionError();
  }

  static final List<Known> ALL = List.of(
      new Known("java/lang/Object", "<init>", "()V", () -> sink = new Object()),
      new Known("java/lang/Thread", "onSpinWait", "()V", Thread::onSpinWait),
      new Known("java/lang/Integer", "bitCount", "(I)I", () -> expect(Integer.bitCount(number) == 3)),
      new Known("java/lang/Math", "sqrt", "(D)D", () -> expect(Math.sqrt(real * 2) == 2)),
      new Known("java/lang/Math", "pow", "(DD)D", () -> expect(Math.pow(real, 2) == 4)),
      new Known("java/lang/Math", "max", "(JJ)J", () -> expect(Math.max(1L, number) == 7)),
      new Known("java/lang/Class", "cast", "(Ljava/lang/Object;)Ljava/lang/Object;", () -> String.class.cast("")),
      new Known("java/lang/ref/Reference", "get", "()Ljava/lang/Object;", () -> expect(WEAK.get() == REFERENT)),
      new Known("java/lang/ref/Reference", "reachabilityFence", "(Ljava/lang/Object;)V",
          () -> Reference.reachabilityFence(REFERENT)),
      new Known("jdk/internal/misc/Unsafe", "getAndAddInt", "(Ljava/lang/Object;JI)I", ATOMIC::incrementAndGet),
      new Known("java/lang/StringCoding", "hasNegatives", "([BII)Z", () -> sink = "some text".getBytes()),
      new Known("java/math/BigInteger", "implMultiplyToLen", "([II[II[I)[I", () -> sink = BIG.multiply(BIGGER)),
      new Known("java/util/zip/CRC32C", "updateBytes", "(I[BII)I", () -> new CRC32C().update(new byte[9])));

  static byte[] countsClass() {
    ClassWriter writer = new ClassWriter(0);
    writer.visit(V17, ACC_PUBLIC, COUNTS, null, Classes.OBJECT, null);
    for (Known known : ALL) writer.visitField(ACC_PUBLIC | ACC_STATIC, known.counter(), "I", null, null);
    return writer.toByteArray();
  }

  static byte[] original(String holder) {
    return ClassFiles.read(holder);
  }

  static byte[] counting(String holder) {
    // Later releases have sealed some of these classes. ASM 8 refuses that attribute, but copies an unknown one.
    String sealing = "PermittedSubclasses", disguise = sealing.toLowerCase();
    ClassReader reader = new ClassReader(ClassFiles.replace(original(holder), sealing, disguise));
    ClassWriter writer = new ClassWriter(reader, ClassWriter.COMPUTE_MAXS);
    reader.accept(new ClassVisitor(ASM8, writer) {
      @Override
      public MethodVisitor visitMethod(int access, String name, String descriptor, String generic, String[] thrown) {
        return new MethodVisitor(ASM8, super.visitMethod(access, name, descriptor, generic, thrown)) {
          @Override
          public void visitCode() {
            for (Known known : ALL) {
              if (!List.of(known.holder, known.name, known.descriptor).equals(List.of(holder, name, descriptor))) continue;
              visitFieldInsn(GETSTATIC, COUNTS, known.counter(), "I");
              visitInsn(ICONST_1);
              visitInsn(IADD);
              visitFieldInsn(PUTSTATIC, COUNTS, known.counter(), "I");
            }
          }
        };
      }
    }, 0);
    return ClassFiles.replace(writer.toByteArray(), disguise, sealing);
  }

  // Enough for every caller to be compiled.
  static final int CALLS = 20_000;

  static void callOften(Known known) {
    for (int i = 0; i < CALLS; i++) known.call.run();
  }

  // Other threads, and the JDK itself, may add to a count or lose a few increments.
  static void reportCounts() throws Exception {
    List<Known> missed = new ArrayList<>();
    for (Known known : ALL) {
      callOften(known);
      int before = known.count();
      callOften(known);
      if (known.count() - before < CALLS * 99 / 100) missed.add(known);
    }
    System.out.println("new code that did not always run: " + missed);
  }
}

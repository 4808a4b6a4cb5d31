// Classes on the edge of the rules that random changes rarely reach, each with the verdict that it must get.
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import jdk.internal.org.objectweb.asm.Attribute;
import jdk.internal.org.objectweb.asm.ByteVector;
import jdk.internal.org.objectweb.asm.ClassWriter;
import jdk.internal.org.objectweb.asm.Handle;
import jdk.internal.org.objectweb.asm.Label;
import jdk.internal.org.objectweb.asm.Opcodes;

final class CraftedClasses implements Opcodes {
  record Case(String name, String error, byte[] bytes) {}

  private static final String OK = Verdict.OK;
  private static final String FORMAT = "ClassFormatError";
  private static final String VERIFY = "VerifyError";
  private static final String MISSING = "NoClassDefFoundError";
  private static final String OBJECT = Assembler.OBJECT;
  private static final String SAMPLE = Assembler.NAME;
  private static final Object[] NONE = {};

  private final List<Case> cases = new ArrayList<>();

  static List<Case> all() {
    CraftedClasses crafted = new CraftedClasses();
    crafted.versionsAndNames();
    crafted.attributes();
    crafted.subtyping();
    crafted.protectedMembers();
    crafted.constructors();
    crafted.instructions();
    return crafted.cases;
  }

  /** Dereferences values that no Java compiler would. */
  static byte[] nullSources() {
    return new Assembler(V17).slots(80).method(0, "run", "(J[[I)V", code -> {
      code.op(ACONST_NULL, MONITORENTER).constant("text").op(MONITOREXIT).local(ALOAD, 3).local(ASTORE, 70);
      code.local(ALOAD, 70).constant(100_000).op(AALOAD, ARRAYLENGTH, POP).local(ALOAD, 3).local(ALOAD, 0).op(SWAP, DUP_X1);
      code.op(ICONST_M1, AALOAD, ARRAYLENGTH, POP, MONITORENTER, MONITOREXIT);
      code.visitInvokeDynamicInsn("get", "()[I", new Handle(H_INVOKESTATIC, SAMPLE, "link", "()V", false));
      code.op(ARRAYLENGTH, RETURN);
    }).bytes();
  }

  private void add(String name, String error, Assembler assembler) {
    cases.add(new Case(name, error, assembler.bytes()));
  }

  private void addMethod(String name, String error, String descriptor, Consumer<Assembler.Code> body) {
    add(name, error, new Assembler(V17).method(ACC_STATIC, "run", descriptor, body));
  }

  private static Assembler withField(int version, String name, String descriptor) {
    return new Assembler(version).with(type -> type.visitField(0, name, descriptor, null, null));
  }

  private static Assembler withAttribute(int version, String name, int length) {
    return new Assembler(version).with(type -> type.visitAttribute(new Attribute(name) {
      @Override
      protected ByteVector write(ClassWriter owner, byte[] code, int codeLength, int maxStack, int maxLocals) {
        return new ByteVector().putByteArray(new byte[length], 0, length);
      }
    }));
  }

  private void versionsAndNames() {
    for (int version : new int[] {44, 62, 1 << 16 | V12, V_PREVIEW | V16, V_PREVIEW | V17}) {
      add("version " + Integer.toHexString(version), "UnsupportedClassVersionError", new Assembler(version));
    }
    add("minor version before 12", OK, new Assembler(7 << 16 | V11));
    add("module", MISSING, new Assembler(V9, ACC_MODULE, null).with(type -> type.visitModule("m", 0, null)));
    add("module flag before 9", OK, new Assembler(V1_8, ACC_MODULE, OBJECT));
    add("module constant", FORMAT, new Assembler(V9).with(type -> type.newModule("m")));
    add("old interface without abstract", OK, new Assembler(V1_5, ACC_INTERFACE, OBJECT));
    add("interface without abstract", FORMAT, new Assembler(V1_6, ACC_INTERFACE, OBJECT));
    add("repeated interface", FORMAT, new Assembler(V17, 0, OBJECT, "java/lang/Cloneable", "java/lang/Cloneable"));
    for (int version : new int[] {V1_4, V17}) {
      add("names in other scripts", OK, withField(version, "\u540d\u524d\u03b1\ud835\udc9c", "L\u043f/\u0416;"));
      add("punctuation in a name", version == V17 ? OK : FORMAT, withField(version, "a-b <c>", "I"));
      add("leading slash", version == V17 ? FORMAT : OK, withField(version, "a", "L/a;"));
      add("empty class name", FORMAT, withField(version, "a", "L;"));
      add("instance <clinit>", version == V17 ? FORMAT : OK, new Assembler(version).method(0, "<clinit>", "()V", code -> code.op(RETURN)));
    }
    add("255 dimensions", OK, withField(V17, "a", "[".repeat(255) + "I"));
    add("256 dimensions", FORMAT, withField(V17, "a", "[".repeat(256) + "I"));
    for (int flags : new int[] {ACC_STATIC, 0}) {
      add("255 parameter slots", flags == 0 ? FORMAT : OK,
          new Assembler(V17).slots(300).method(flags, "run", "(I" + "J".repeat(127) + ")V", code -> code.op(RETURN)));
    }
  }

  private void attributes() {
    add("empty PermittedSubclasses", OK, withAttribute(V17, "PermittedSubclasses", 2));
    add("early PermittedSubclasses", OK, withAttribute(V16, "PermittedSubclasses", 1));
    add("short Record", FORMAT, withAttribute(V16, "Record", 1));
    add("early Record", OK, withAttribute(V15, "Record", 1));
    add("long Synthetic", FORMAT, withAttribute(V17, "Synthetic", 1));
    add("padded InnerClasses", FORMAT, withAttribute(V1_5, "InnerClasses", 4));
    add("old padded InnerClasses", OK, withAttribute(V1_4, "InnerClasses", 4));
    add("malformed annotations", OK, withAttribute(V17, "RuntimeVisibleAnnotations", 1));
    add("host with members", FORMAT, withAttribute(V17, "NestMembers", 2).with(type -> type.visitNestHost("Host")));
    add("circular inner classes", OK, new Assembler(V17).with(type -> {
      type.visitInnerClass("A", "B", "A", 0);
      type.visitInnerClass("B", "A", "B", 0);
    }));
  }

  private void subtyping() {
    String[][] returns = {
      {"Lno/Such;", "Ljava/lang/Object;", OK}, {"Lno/Such;", "Ljava/lang/Runnable;", OK}, {"Lno/Such;", "Lno/Such;", OK},
      {"Lno/Such;", "Ljava/lang/Number;", MISSING}, {"Ljava/lang/String;", "Lno/Such;", MISSING},
      {"[Lno/Such;", "[Ljava/lang/Object;", OK}, {"[I", "Ljava/io/Serializable;", OK}, {"[I", "Ljava/lang/Runnable;", VERIFY},
      {"[[I", "[Ljava/lang/Cloneable;", OK}, {"[I", "[Ljava/lang/Object;", VERIFY}, {"[B", "[Z", VERIFY}, {"[B", "[I", VERIFY},
      {"[Ljava/lang/Integer;", "[Ljava/lang/Number;", OK}, {"[Ljava/lang/Number;", "[Ljava/lang/Integer;", VERIFY},
      {"Ljava/lang/Object;", "[I", VERIFY}, {"[Ljava/lang/Object;", "[[I", VERIFY}, {"LSample;", "Ljava/lang/Number;", VERIFY},
    };
    for (String[] row : returns) {
      addMethod(row[0] + " as " + row[1], row[2], "(" + row[0] + ")" + row[1], code -> code.local(ALOAD, 0).op(ARETURN));
    }
  }

  private void protectedMembers() {
    String list = "java/util/AbstractList";
    for (String receiver : List.of(SAMPLE, "java/util/ArrayList")) {
      add("protected field of " + receiver, receiver.equals(SAMPLE) ? OK : VERIFY, new Assembler(V17, 0, list).method(
          ACC_STATIC, "run", "(L" + receiver + ";)I", code -> code.local(ALOAD, 0).field(GETFIELD, list, "modCount", "I").op(IRETURN)));
    }
    add("protected constructor", VERIFY, new Assembler(V17, 0, list).method(0, "run", "()V", code -> code.type(NEW, list).construct(list).op(RETURN)));
    for (int flags : new int[] {0, ACC_INTERFACE | ACC_ABSTRACT}) {
      for (String receiver : List.of("[I", "Ljava/lang/Object;", "Ljava/lang/String;")) {
        boolean isAllowed = receiver.equals("[I") || (flags != 0 && receiver.contains("String"));
        add("clone of " + receiver, isAllowed ? OK : VERIFY, new Assembler(V17, flags, OBJECT).method(ACC_STATIC, "run", "(" + receiver + ")V",
            code -> code.local(ALOAD, 0).call(INVOKEVIRTUAL, OBJECT, "clone", "()Ljava/lang/Object;").op(RETURN)));
      }
    }
  }

  private void addConstructor(String name, String error, Consumer<Assembler.Code> body) {
    add(name, error, withField(V17, "own", "I").method(0, "<init>", "()V", body));
  }

  private void constructors() {
    addConstructor("no super call", VERIFY, code -> code.op(RETURN));
    addConstructor("two super calls", VERIFY, code -> code.local(ALOAD, 0).op(DUP).construct(OBJECT).construct(OBJECT).op(RETURN));
    addConstructor("unrelated super call", VERIFY, code -> code.local(ALOAD, 0).construct("java/lang/String").op(RETURN));
    addConstructor("this dropped by a frame", VERIFY, code -> code.op(NOP).frame(NONE).op(RETURN));
    for (String field : List.of("own", "inherited")) {
      addConstructor("early store to " + field, field.equals("own") ? OK : VERIFY,
          code -> code.local(ALOAD, 0).op(DUP, ICONST_0).field(PUTFIELD, SAMPLE, field, "I").construct(OBJECT).op(RETURN));
    }
    for (Object seen : List.of(TOP, UNINITIALIZED_THIS, SAMPLE)) {
      for (boolean coversCall : new boolean[] {false, true}) {
        addConstructor("handler that sees " + seen, !coversCall && seen == UNINITIALIZED_THIS ? OK : VERIFY, code -> {
          Label start = code.here();
          Label beforeCall = code.local(ALOAD, 0).here();
          Label afterCall = code.construct(OBJECT).here();
          code.visitTryCatchBlock(start, coversCall ? afterCall : beforeCall, code.op(RETURN).here(), null);
          code.frame(new Object[] {seen}, Assembler.THROWABLE).op(ATHROW);
        });
      }
    }
    addConstructor("loop before the super call", OK, code -> {
      Label loop = code.here();
      code.sameFrame().op(ICONST_0).jump(IFNE, loop).local(ALOAD, 0).construct(OBJECT).op(RETURN);
    });
    addMethod("loop with an uninitialized object", OK, "()V", code -> {
      Label creation = code.here();
      Label loop = code.type(NEW, OBJECT).here();
      code.frame(NONE, creation).op(ICONST_0).jump(IFNE, loop).op(RETURN);
    });
    addMethod("use before construction", VERIFY, "()V", code -> code.type(NEW, OBJECT).type(CHECKCAST, OBJECT).op(RETURN));
    addMethod("lock before construction", OK, "()V", code -> code.type(NEW, OBJECT).op(MONITORENTER, RETURN));
  }

  private void instructions() {
    int[] pushes = {ICONST_0, LCONST_0};
    for (int shuffle = POP; shuffle <= SWAP; shuffle++) {
      int opcode = shuffle;
      addMethod("shuffle of ints", OK, "()V", code -> code.op(ICONST_0, ICONST_0, ICONST_0, ICONST_0, opcode, RETURN));
      boolean movesPairs = opcode == POP2 || opcode == DUP2 || opcode == DUP2_X2;
      addMethod("shuffle of longs", movesPairs ? OK : VERIFY, "()V", code -> code.op(LCONST_0, LCONST_0, opcode, RETURN));
    }
    for (int push : pushes) {
      addMethod("store into half of a long", VERIFY, "(J)J", code -> code.op(push).local(push == ICONST_0 ? ISTORE : LSTORE, 1).local(LLOAD, 0).op(LRETURN));
    }
    addMethod("pop of top", VERIFY, "()V", code -> code.op(ICONST_0).frame(NONE, TOP).op(POP, RETURN));
    addMethod("falling off the end", VERIFY, "()V", code -> code.op(NOP));
    addMethod("dead code without a frame", VERIFY, "()V", code -> code.op(RETURN, RETURN));
    addMethod("array of 256 dimensions", VERIFY, "()V", code -> code.op(ICONST_0).type(ANEWARRAY, "[".repeat(255) + "I").op(RETURN));
    addMethod("jsr", VERIFY, "()V", code -> {
      Label subroutine = new Label();
      code.jump(JSR, subroutine).at(subroutine).frame(NONE, TOP).op(RETURN);
    });
    addMethod("handler sees the local before a store", OK, "(Ljava/lang/Object;)V", code -> {
      Label start = code.here();
      Label end = code.op(ICONST_0).local(ISTORE, 0).here();
      code.visitTryCatchBlock(start, end, code.op(RETURN).here(), null);
      code.frame(new Object[] {OBJECT}, Assembler.THROWABLE).op(ATHROW);
    });
  }
}

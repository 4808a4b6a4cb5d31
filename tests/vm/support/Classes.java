// Writes and defines classes that javac would refuse.
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import jdk.internal.org.objectweb.asm.*;

final class Classes extends ClassLoader implements Opcodes {
  static final String OBJECT = "java/lang/Object", RESULT = "()Ljava/lang/Object;";
  private final Map<String, ClassWriter> writers = new HashMap<>();
  private final int version;

  Classes(int version, ClassLoader parent) {
    super(parent);
    this.version = version;
  }

  Classes() {
    this(V17, getSystemClassLoader());
  }

  ClassWriter declare(int access, String name, String parent, String... interfaces) {
    return declare(version, access, name, parent, interfaces);
  }

  ClassWriter declare(int version, int access, String name, String parent, String... interfaces) {
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    writer.visit(version, access, name, null, parent, interfaces);
    if ((access & ACC_INTERFACE) == 0) {
      method(writer, ACC_PUBLIC, "<init>", "()V", code -> {
        code.visitVarInsn(ALOAD, 0);
        code.visitMethodInsn(INVOKESPECIAL, parent, "<init>", "()V", false);
        code.visitInsn(RETURN);
      });
    }
    writers.put(name.replace('/', '.'), writer);
    return writer;
  }

  ClassWriter declareInterface(String name, String... interfaces) {
    return declare(ACC_PUBLIC | ACC_INTERFACE | ACC_ABSTRACT, name, OBJECT, interfaces);
  }

  // ASM's own method for this has another name in each release.
  static void seal(ClassWriter sealed, String... subclasses) {
    sealed.visitAttribute(new Attribute("PermittedSubclasses") {
      @Override
      protected ByteVector write(ClassWriter writer, byte[] code, int length, int stack, int locals) {
        ByteVector content = new ByteVector().putShort(subclasses.length);
        for (String name : subclasses) content.putShort(writer.newClass(name));
        return content;
      }
    });
  }

  static void method(ClassWriter writer, int access, String name, String descriptor, Consumer<MethodVisitor> body) {
    MethodVisitor code = writer.visitMethod(access, name, descriptor, null, null);
    body.accept(code);
    code.visitMaxs(0, 0);
  }

  static void returning(ClassWriter writer, int access, String name, Object constant) {
    method(writer, access, name, RESULT, code -> {
      code.visitLdcInsn(constant);
      code.visitInsn(ARETURN);
    });
  }

  static void construct(MethodVisitor code, String name) {
    code.visitTypeInsn(NEW, name);
    code.visitInsn(DUP);
    code.visitMethodInsn(INVOKESPECIAL, name, "<init>", "()V", false);
  }

  // The body leaves a reference, which each evaluation returns.
  Report.Expression expression(Consumer<MethodVisitor> body) {
    String name = "Caller" + writers.size();
    method(declare(ACC_PUBLIC, name, OBJECT), ACC_PUBLIC | ACC_STATIC, "run", RESULT,
        body.andThen(code -> code.visitInsn(ARETURN)));
    return () -> loadClass(name).getMethod("run").invoke(null);
  }

  Class<?> define(byte[] bytes) {
    return defineClass(null, bytes, 0, bytes.length);
  }

  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    if (!writers.containsKey(name)) throw new ClassNotFoundException(name);
    return define(writers.get(name).toByteArray());
  }
}

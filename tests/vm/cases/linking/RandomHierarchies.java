// Small random hierarchies, across packages, loaders and class file versions. Every type may declare a method
// `m` and a field `f` with any access, and tries to reach those of the others in every way.
//
// The arguments, if any, are the first seed and the number of seeds.
// fermata: -Xint
// fermata: -Xcomp
// labels: slow
import java.lang.invoke.MethodHandle;
import java.lang.reflect.*;
import java.util.*;
import java.util.function.Predicate;
import jdk.internal.org.objectweb.asm.*;

public class RandomHierarchies implements Opcodes {
  static final String OBJECT = Classes.OBJECT, TEXT = "Ljava/lang/Object;", METHOD = "(Lp/Value;)" + TEXT;
  static final String PROBE = "(" + TEXT + ")" + TEXT;
  static final int ABSENT = -1;
  static final StringBuilder out = new StringBuilder();

  // A static method that uses `m` or `f` of `target`, by an instruction or through a method handle constant.
  record Probe(int opcode, Kind target, boolean isHandle) {
    @Override
    public String toString() {
      return (isHandle ? "handle " : "") + opcode + " " + target.name;
    }
  }

  static final class Kind {
    String name;
    int access, version, loader, method = ABSENT, field = ABSENT;
    boolean failsToInitialize;
    Kind parent;
    final List<Kind> interfaces = new ArrayList<>();
    final List<Probe> probes = new ArrayList<>();

    boolean isInterface() {
      return (access & ACC_INTERFACE) != 0;
    }

    boolean extendsClass(Kind other) {
      return this == other || (parent != null && parent.extendsClass(other));
    }

    boolean inherits(Predicate<Kind> test) {
      Predicate<Kind> hasOrInherits = test.or(each -> each.inherits(test));
      return (parent != null && hasOrInherits.test(parent)) || interfaces.stream().anyMatch(hasOrInherits);
    }

    boolean hasDirectMethod() {
      return method != ABSENT && (method & (ACC_PRIVATE | ACC_STATIC)) != 0;
    }

    // HotSpot lets such a method hide an inherited one, against JVMS 5.4.6, or crashes.
    boolean hides(Predicate<Kind> where) {
      return hasDirectMethod() && inherits(where.and(each -> each.method != ABSENT));
    }

    // Below a package-private implementation, HotSpot's virtual and interface calls disagree in old classes.
    boolean mayBeExtended() {
      return !isInterface() && !hides(each -> true) && (method == ABSENT || (method & (ACC_PUBLIC | ACC_PROTECTED)) != 0
          || !inherits(each -> each.isInterface() && each.method != ABSENT));
    }

    boolean declaresOrExtendsMethod() {
      return method != ABSENT || (parent != null && parent.declaresOrExtendsMethod());
    }

    String parentName() {
      return parent != null ? parent.name : OBJECT;
    }

    String[] interfaceNames() {
      return interfaces.stream().map(each -> each.name).toArray(String[]::new);
    }

    @Override
    public String toString() {
      return name + " " + Integer.toHexString(access) + " v" + version + " loader " + loader + " extends "
          + parentName() + Arrays.toString(interfaceNames()) + " m " + Integer.toHexString(method & 0xffff)
          + " f " + Integer.toHexString(field & 0xffff);
    }
  }

  public static void noteInitialization(String name, boolean fails) {
    out.append(" <").append(name).append(">");
    if (fails) throw name.hashCode() % 2 == 0 ? rethrown(new StackOverflowError()) : new IllegalStateException();
  }

  static RuntimeException rethrown(Error error) {
    throw error;
  }

  final Random random;
  final List<Kind> kinds = new ArrayList<>();
  final Classes[] loaders = new Classes[3];
  int valueCount;

  RandomHierarchies(int seed) {
    random = new Random(seed * 0x9e3779b97f4a7c15L);
  }

  boolean oneIn(int count) {
    return random.nextInt(count) == 0;
  }

  int oneOf(int... choices) {
    return choices[random.nextInt(choices.length)];
  }

  int anyAccess() {
    return oneOf(ACC_PUBLIC, ACC_PUBLIC, ACC_PUBLIC, ACC_PROTECTED, 0, 0, 0, ACC_PRIVATE);
  }

  void inventKind(boolean isInterface, int loader) {
    Kind kind = new Kind();
    kind.name = (oneIn(2) ? "p/" : "q/") + (isInterface ? "I" : "C") + kinds.size();
    kind.loader = loader;
    kind.version = isInterface ? oneOf(V1_8, V17, V17, V17, V1_6) : oneOf(V1_5, V1_6, V1_7, V1_8, V17, V17);
    kind.access = oneIn(25) ? 0 : ACC_PUBLIC;
    kind.failsToInitialize = oneIn(40);
    for (Kind earlier : kinds) {
      if (earlier.isInterface() && oneIn(3)) kind.interfaces.add(earlier);
      if (earlier.mayBeExtended() && !oneIn(4)) kind.parent = earlier;
    }
    Collections.shuffle(kind.interfaces, random);
    if (isInterface) {
      kind.parent = null;
      kind.access |= ACC_INTERFACE | ACC_ABSTRACT;
      int anyMethod = oneOf(ACC_PUBLIC, ACC_PUBLIC, ACC_PUBLIC, ACC_PUBLIC | ACC_ABSTRACT, ACC_PUBLIC | ACC_ABSTRACT,
          ACC_PRIVATE, ACC_PUBLIC | ACC_STATIC);
      if (!oneIn(3)) kind.method = kind.version < V1_8 ? ACC_PUBLIC | ACC_ABSTRACT : anyMethod;
      if (oneIn(3)) kind.field = ACC_PUBLIC | ACC_STATIC | ACC_FINAL;
    } else {
      kind.access |= oneOf(0, ACC_SUPER, ACC_SUPER, ACC_SUPER, ACC_SUPER | ACC_ABSTRACT);
      if (oneIn(2)) kind.method = anyAccess();
      if (kind.method != ABSENT && oneIn(4)) {
        kind.method |= kind.method == ACC_PRIVATE ? oneOf(ACC_STATIC, ACC_FINAL)
            : oneOf(ACC_STATIC, ACC_FINAL, ACC_ABSTRACT, ACC_ABSTRACT, ACC_STATIC | ACC_FINAL);
      }
      if (kind.inherits(each -> !each.isInterface() && each.hasDirectMethod())) kind.interfaces.clear();
      if (kind.hides(Kind::isInterface)) kind.method = ABSENT;
      if (oneIn(3)) kind.field = anyAccess() | oneOf(0, ACC_STATIC);
    }
    kinds.add(kind);
  }

  void inventProbes(Kind kind) {
    if (kind.isInterface() && kind.version < V1_8) return;
    for (Kind target : kinds) {
      if (target.loader > kind.loader) continue;
      // Resolution may choose any of the superinterfaces' methods, and their loaders' constraints differ.
      if (valueCount > 1 && !target.declaresOrExtendsMethod()) continue;
      boolean isNameable = !target.isInterface() || kind.version >= V1_8;
      List<Integer> opcodes = new ArrayList<>();
      if (oneIn(2)) opcodes.add(target.isInterface() ? INVOKEINTERFACE : INVOKEVIRTUAL);
      if (isNameable && oneIn(8)) opcodes.add(INVOKESTATIC);
      if (isNameable && (kind.extendsClass(target) || kind.interfaces.contains(target))) opcodes.add(INVOKESPECIAL);
      if (oneIn(4)) opcodes.add(target.isInterface() || oneIn(2) ? GETSTATIC : GETFIELD);
      for (int opcode : opcodes) {
        // HotSpot makes a special handle even if no inherited method can be selected, and fails only its calls.
        boolean mayBeHandle = kind.version >= V1_7 && (opcode != INVOKESPECIAL || target.method != ABSENT);
        kind.probes.add(new Probe(opcode, target, mayBeHandle && oneIn(5)));
      }
    }
  }

  static void writeProbe(MethodVisitor code, Kind kind, Probe probe) {
    Kind target = probe.target;
    boolean isField = probe.opcode == GETSTATIC || probe.opcode == GETFIELD;
    if (probe.isHandle) {
      int tag = switch (probe.opcode) {
        case GETSTATIC -> H_GETSTATIC;
        case GETFIELD -> H_GETFIELD;
        case INVOKESTATIC -> H_INVOKESTATIC;
        case INVOKESPECIAL -> H_INVOKESPECIAL;
        case INVOKEVIRTUAL -> H_INVOKEVIRTUAL;
        default -> H_INVOKEINTERFACE;
      };
      code.visitLdcInsn(
          new Handle(tag, target.name, isField ? "f" : "m", isField ? TEXT : METHOD, !isField && target.isInterface()));
    } else {
      if (probe.opcode != GETSTATIC && probe.opcode != INVOKESTATIC) {
        code.visitVarInsn(ALOAD, 0);
        // The verifier takes any object for an interface, and wants a subclass for a protected member.
        Kind receiver = probe.opcode == INVOKESPECIAL || kind.extendsClass(target) ? kind : target;
        if (!receiver.isInterface()) code.visitTypeInsn(CHECKCAST, receiver.name);
      }
      if (isField) {
        code.visitFieldInsn(probe.opcode, target.name, "f", TEXT);
      } else {
        code.visitInsn(ACONST_NULL);
        code.visitMethodInsn(probe.opcode, target.name, "m", METHOD, target.isInterface());
      }
    }
    code.visitInsn(ARETURN);
  }

  void write(Kind kind) {
    ClassWriter writer =
        loaders[kind.loader].declare(kind.version, kind.access, kind.name, kind.parentName(), kind.interfaceNames());
    if (kind.field != ABSENT) writer.visitField(kind.field, "f", TEXT, null, null);
    Classes.method(writer, ACC_STATIC, "<clinit>", "()V", code -> {
      code.visitLdcInsn(kind.name);
      code.visitInsn(kind.failsToInitialize ? ICONST_1 : ICONST_0);
      code.visitMethodInsn(INVOKESTATIC, "RandomHierarchies", "noteInitialization", "(Ljava/lang/String;Z)V", false);
      if (kind.field != ABSENT && (kind.field & ACC_STATIC) != 0) {
        code.visitLdcInsn(kind.name);
        code.visitFieldInsn(PUTSTATIC, kind.name, "f", TEXT);
      }
      code.visitInsn(RETURN);
    });
    if (kind.method != ABSENT && (kind.method & ACC_ABSTRACT) != 0) {
      writer.visitMethod(kind.method, "m", METHOD, null, null);
    } else if (kind.method != ABSENT) {
      Classes.method(writer, kind.method, "m", METHOD, code -> {
        code.visitLdcInsn(kind.name);
        code.visitInsn(ARETURN);
      });
    }
    for (int index = 0; index < kind.probes.size(); index++) {
      Probe probe = kind.probes.get(index);
      Classes.method(writer, ACC_PUBLIC | ACC_STATIC, "probe" + index, PROBE, code -> writeProbe(code, kind, probe));
    }
  }

  // Null if the expression throws.
  static Object show(Report.Expression expression, boolean showsValue) {
    try {
      Object value = expression.evaluate();
      out.append(' ').append(showsValue ? value : "ok");
      return value;
    } catch (Throwable thrown) {
      if (thrown instanceof InvocationTargetException) thrown = thrown.getCause();
      out.append(' ').append(thrown.getClass().getSimpleName());
      return null;
    }
  }

  static <T extends AccessibleObject> T opened(T member) {
    member.setAccessible(true);
    return member;
  }

  static Object run(Probe probe, Method method, Object receiver) throws Throwable {
    try {
      return call(method, receiver);
    } catch (IncompatibleClassChangeError error) {
      // Here HotSpot 17 reports conflicting default methods as absent, against JVMS 6.5.
      boolean isConflict = String.valueOf(error.getMessage()).startsWith("Conflicting");
      throw isConflict && probe.opcode == INVOKEINTERFACE ? new AbstractMethodError() : error;
    }
  }

  static Object call(Method method, Object receiver) throws Throwable {
    Object result;
    try {
      result = method.invoke(null, receiver);
    } catch (InvocationTargetException thrown) {
      throw thrown.getCause();
    }
    if (!(result instanceof MethodHandle handle)) return result;
    Object[] arguments = new Object[handle.type().parameterCount()];
    if (arguments.length > 0 && !handle.type().parameterType(0).getName().equals("p.Value")) arguments[0] = receiver;
    return handle.invokeWithArguments(arguments);
  }

  void exercise() {
    Map<Kind, Class<?>> linked = new LinkedHashMap<>();
    List<Object> receivers = new ArrayList<>();
    for (Kind kind : kinds) {
      out.append("\n  ").append(kind).append(":");
      Class<?> type = (Class<?>) show(() -> loaders[kind.loader].loadClass(kind.name.replace('/', '.')), false);
      if (type == null || show(type::getDeclaredMethods, false) == null) continue;
      linked.put(kind, type);
    }
    List<Kind> shuffled = new ArrayList<>(linked.keySet());
    Collections.shuffle(shuffled, random);
    for (Kind kind : shuffled) {
      if ((kind.access & ACC_ABSTRACT) != 0) continue;
      out.append("\n  new ").append(kind.name).append(":");
      Object instance = show(() -> opened(linked.get(kind).getDeclaredConstructor()).newInstance(), false);
      if (instance != null) receivers.add(instance);
    }
    receivers.add(null);
    linked.forEach((kind, type) -> {
      for (int index = 0; index < kind.probes.size(); index++) {
        String name = "probe" + index;
        Probe probe = kind.probes.get(index);
        out.append("\n  ").append(kind.name).append(' ').append(probe).append(":");
        for (Object receiver : receivers) {
          // HotSpot finds that an inherited method is abstract before it tests for null; JVMS 6.5 has it after.
          if (receiver == null && probe.opcode == INVOKESPECIAL && probe.target.method == ABSENT) continue;
          show(() -> run(probe, opened(type.getDeclaredMethod(name, Object.class)), receiver), true);
        }
      }
    });
  }

  void run() throws ClassNotFoundException {
    for (int index = 0; index < loaders.length; index++) {
      loaders[index] = new Classes(V17, index == 0 ? ClassLoader.getSystemClassLoader() : loaders[index - 1]);
      if (index == 0 || oneIn(6)) {
        loaders[index].define(loaders[index].declare(ACC_PUBLIC, "p/Value", OBJECT).toByteArray());
        valueCount++;
      }
      Class.forName("p.Value", false, loaders[index]);
    }
    int count = 3 + random.nextInt(7), interfaces = random.nextInt(count - 1);
    for (int index = 0, loader = 0; index < count; index++) {
      if (loader + 1 < loaders.length && oneIn(5)) loader++;
      inventKind(index < interfaces, loader);
    }
    kinds.forEach(this::inventProbes);
    kinds.forEach(this::write);
    exercise();
  }

  public static void main(String[] args) throws ClassNotFoundException {
    int first = args.length > 0 ? Integer.parseInt(args[0]) : 0;
    int count = args.length > 1 ? Integer.parseInt(args[1]) : 300;
    for (int seed = first; seed < first + count; seed++) {
      out.setLength(0);
      new RandomHierarchies(seed).run();
      System.out.println("seed " + seed + out);
    }
  }
}

// Every arithmetic function of the JDK's number classes, on zeros, NaN, ties and the ends of each range. Each
// is called with variables and with constants, which the compiler may fold.
// fermata: -Xint
// fermata: -Xbatch -XX:CompileThreshold=10
// labels: slow
import static jdk.internal.org.objectweb.asm.Opcodes.*;

import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.*;
import jdk.internal.org.objectweb.asm.ClassWriter;
import jdk.internal.org.objectweb.asm.MethodVisitor;
import jdk.internal.org.objectweb.asm.Type;

public class SpecialValues {
  static final double[] REALS = {0, 0.49999999999999994, 0.49999997f, 0.5, 1, 1.5, 2, 2.5, 3, 0.1, 0x1p23 + 1, 0x1p31, 0x1p52 - 0.5,
      0x1p52 + 1, 0x1p63, Float.MIN_VALUE, Float.MAX_VALUE, Double.MIN_VALUE, Double.MIN_NORMAL, Double.MAX_VALUE,
      Double.POSITIVE_INFINITY, Double.NaN};
  static final long[] INTEGERS = {0, 1, 2, 7, 31, 32, 33, 64, 1075, 0x1234_5678, Integer.MAX_VALUE, 1L << 31, 1L << 32,
      0x1234_5678_9abc_def0L, Long.MAX_VALUE, Long.MIN_VALUE};
  // In Math these may differ from HotSpot's in the last place. See Accuracy.java.
  static final Set<String> APPROXIMATE = Set.of("sin", "cos", "tan", "exp", "log", "log10", "pow", "cbrt");
  static final Set<Class<?>> NUMBERS = Set.of(int.class, long.class, float.class, double.class);
  static final int MOST_CALLS = 2000, CONSTANT_CALLS = 44, ROUNDS = 15;
  static final Random RANDOM = new Random(1);

  interface Caller {
    Object call(Object[] arguments);
    // Each row holds the arguments of one call, of which the code has some as constants instead.
    void callWithConstants(Object[][] rows, Object[] results);
  }

  public static float remainder(float dividend, float divisor) { return dividend % divisor; }
  public static double remainder(double dividend, double divisor) { return dividend % divisor; }

  static List<Object> valuesOf(Class<?> type) {
    Set<Object> values = new LinkedHashSet<>();
    for (int sign : new int[] {1, -1}) {
      for (double real : REALS) {
        if (type == double.class) values.add(sign * real);
        if (type == float.class) values.add((float) (sign * real));
      }
      for (long integer : INTEGERS) {
        if (type == long.class) values.add(sign * integer);
        if (type == int.class) values.add((int) (sign * integer));
      }
    }
    return List.copyOf(values);
  }

  static List<Object[]> argumentsFor(Method method) {
    List<Object[]> rows = Collections.singletonList(new Object[0]);
    for (Class<?> type : method.getParameterTypes()) {
      List<Object[]> longer = new ArrayList<>();
      for (Object value : valuesOf(type)) {
        for (Object[] row : rows) {
          Object[] next = Arrays.copyOf(row, row.length + 1);
          next[row.length] = value;
          longer.add(next);
        }
      }
      Collections.shuffle(longer, RANDOM);
      rows = longer.subList(0, Math.min(longer.size(), MOST_CALLS));
    }
    return rows;
  }

  // Takes each argument from the array in local 3, unless it has a constant. Leaves the result boxed.
  static void emitCall(MethodVisitor code, Method method, Object[] constants) {
    Class<?>[] types = method.getParameterTypes();
    for (int index = 0; index < types.length; index++) {
      if (constants[index] != null) {
        code.visitLdcInsn(constants[index]);
        continue;
      }
      code.visitVarInsn(ALOAD, 3);
      code.visitLdcInsn(index);
      code.visitInsn(AALOAD);
      code.visitTypeInsn(CHECKCAST, "java/lang/Number");
      code.visitMethodInsn(INVOKEVIRTUAL, "java/lang/Number", types[index] + "Value", "()" + Type.getDescriptor(types[index]), false);
    }
    code.visitMethodInsn(INVOKESTATIC, Type.getInternalName(method.getDeclaringClass()), method.getName(), Type.getMethodDescriptor(method), false);
    String box = Type.getInternalName(valuesOf(method.getReturnType()).get(0).getClass());
    code.visitMethodInsn(INVOKESTATIC, box, "valueOf", "(" + Type.getDescriptor(method.getReturnType()) + ")L" + box + ";", false);
  }

  static Caller callerOf(Method method, Object[][] constantRows) throws ReflectiveOperationException {
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    writer.visit(V17, 0, "Generated", null, "java/lang/Object", new String[] {Type.getInternalName(Caller.class)});
    MethodVisitor code = writer.visitMethod(0, "<init>", "()V", null, null);
    code.visitVarInsn(ALOAD, 0);
    code.visitMethodInsn(INVOKESPECIAL, "java/lang/Object", "<init>", "()V", false);
    code.visitInsn(RETURN);
    code.visitMaxs(0, 0);

    code = writer.visitMethod(ACC_PUBLIC, "call", "([Ljava/lang/Object;)Ljava/lang/Object;", null, null);
    code.visitVarInsn(ALOAD, 1);
    code.visitVarInsn(ASTORE, 3);
    emitCall(code, method, new Object[method.getParameterCount()]);
    code.visitInsn(ARETURN);
    code.visitMaxs(0, 0);

    code = writer.visitMethod(ACC_PUBLIC, "callWithConstants", "([[Ljava/lang/Object;[Ljava/lang/Object;)V", null, null);
    for (int row = 0; row < constantRows.length; row++) {
      Object[] constants = constantRows[row].clone();
      if (constants.length > 1 && row % 3 < 2) constants[row % 3] = null;
      code.visitVarInsn(ALOAD, 1);
      code.visitLdcInsn(row);
      code.visitInsn(AALOAD);
      code.visitVarInsn(ASTORE, 3);
      code.visitVarInsn(ALOAD, 2);
      code.visitLdcInsn(row);
      emitCall(code, method, constants);
      code.visitInsn(AASTORE);
    }
    code.visitInsn(RETURN);
    code.visitMaxs(0, 0);
    Class<?> generated = MethodHandles.lookup().defineHiddenClass(writer.toByteArray(), true).lookupClass();
    return (Caller) generated.getDeclaredConstructor().newInstance();
  }

  static void test(Method method) throws ReflectiveOperationException {
    boolean isApproximate = method.getDeclaringClass() == Math.class && APPROXIMATE.contains(method.getName());
    List<Object[]> rows = argumentsFor(method), returning = new ArrayList<>();
    List<Object> wanted = new ArrayList<>();
    Caller caller = callerOf(method, new Object[0][]);
    int digest = 0;
    for (Object[] row : rows) {
      try {
        Object result = caller.call(row);
        digest = digest * 31 + (isApproximate ? Float.hashCode(((Double) result).floatValue()) : result.toString().hashCode());
        if (returning.size() < CONSTANT_CALLS && returning.add(row)) wanted.add(result);
      } catch (ArithmeticException | IllegalArgumentException failure) {
        digest = digest * 31 + 1;
      }
    }
    Object[][] constantRows = returning.toArray(Object[][]::new);
    Caller folding = callerOf(method, constantRows);
    Object[] results = new Object[constantRows.length];
    for (int round = 0; round < ROUNDS; round++) folding.callWithConstants(constantRows, results);
    System.out.println(method + ": " + digest + ", with constants " + (wanted.equals(Arrays.asList(results)) ? "the same" : "different"));
  }

  // The sign and payload of a NaN are not specified.
  static boolean showsBitsOfNaN(Method method) { return method.getName().matches(".*Raw.*|copySign") && method.getDeclaringClass() != StrictMath.class; }

  public static void main(String[] arguments) throws Exception {
    for (Class<?> holder : List.of(Math.class, StrictMath.class, Integer.class, Long.class, Float.class, Double.class, SpecialValues.class)) {
      Method[] methods = holder.getDeclaredMethods();
      Arrays.sort(methods, Comparator.comparing(Method::toString));
      for (Method method : methods) {
        if (Modifier.isPublic(method.getModifiers()) && Modifier.isStatic(method.getModifiers()) && method.getParameterCount() > 0
            && NUMBERS.contains(method.getReturnType()) && NUMBERS.containsAll(List.of(method.getParameterTypes()))
            && !showsBitsOfNaN(method)) {
          test(method);
        }
      }
    }
  }
}

// fermata:
// fermata: -XX:CollectEvery=100
import java.lang.annotation.*;
import java.lang.reflect.*;
import java.util.*;

public class Mirrors {
  @Retention(RetentionPolicy.RUNTIME)
  @Target({ElementType.TYPE_USE, ElementType.METHOD, ElementType.PARAMETER, ElementType.RECORD_COMPONENT})
  @interface Tag { long[] value() default {1L << 40}; }

  sealed interface Shape permits Point, Origin {}
  @Tag(1) record Point<T extends Number>(@Tag(2) T x, List<@Tag(3) ? super T> rest) implements Shape {}
  enum Origin implements Shape { ZERO {} }
  protected abstract static class Members {
    transient volatile int first;
    static final String second = "constant";
    @Tag private synchronized <E extends Exception> double scale(@Tag(4) final long by, String... 名) throws E { return by; }
  }
  static class Concrete extends Members {}

  static List<String> sorted(Object[] members) {
    return members == null ? null : Arrays.stream(members).map(Object::toString).sorted().toList();
  }

  static void describe(Class<?> type) {
    Report.value(type.toGenericString(), () -> Arrays.asList(type.getModifiers(), type.getSimpleName(), type.getCanonicalName(),
        type.getSuperclass(), sorted(type.getGenericInterfaces()), type.getDeclaringClass(), type.getEnclosingMethod(),
        type.getNestHost(), sorted(type.getPermittedSubclasses()), sorted(type.getRecordComponents()),
        sorted(type.getAnnotations()), Arrays.asList(type.getDeclaredFields()), sorted(type.getDeclaredMethods()),
        sorted(type.getDeclaredConstructors()), sorted(type.getDeclaredClasses()), type.getModule().getName()));
  }

  static void calls() throws Exception {
    Method scale = Members.class.getDeclaredMethod("scale", long.class, String[].class);
    Report.value("method", () -> List.of(scale.toGenericString(), scale.getAnnotation(Tag.class), scale.getAnnotatedReturnType(),
        sorted(scale.getParameters()), sorted(scale.getParameterAnnotations()[0])));
    Object[][] attempts = {{1, null}, {'c', null}, {1.0, null}, {null, null}, {1L, "text"}, {}};
    // After some calls the JDK generates an accessor.
    for (int round = 0; round < 2; round++) {
      for (Object[] values : attempts) Report.kind("invoke", () -> scale.invoke(new Concrete(), values));
      Report.kind("other receiver", () -> scale.invoke("text", 1, null));
      for (int i = 0; i < 20; i++) scale.invoke(new Concrete(), i, null);
    }
    Report.value("abstract", () -> Members.class.getDeclaredConstructor().newInstance());
    Report.value("thrown", () -> Integer.class.getMethod("parseInt", String.class).invoke(null, "x"));
    Report.kind("closed", () -> String.class.getDeclaredField("value").trySetAccessible());
    Field x = Point.class.getDeclaredField("x");
    x.setAccessible(true);
    Report.effect("record field", () -> x.set(new Point<>(1, null), 2));
    Report.value("component", () -> Point.class.getRecordComponents()[1].getAnnotatedType());
  }

  static void arraysAndProxies() {
    Report.value("arrays", () -> Array.newInstance(char.class, 2, 0, 3));
    Report.value("widened", () -> Array.getDouble(new short[] {-3}, 0));
    Report.value("narrowed", () -> Array.getInt(new long[1], 0));
    Report.value("void", () -> Array.newInstance(void.class, 1));
    Report.effect("mismatch", () -> Array.set(new String[1], 0, 1));
    Object proxy = Proxy.newProxyInstance(Mirrors.class.getClassLoader(), new Class<?>[] {Comparator.class, Runnable.class},
        (self, method, values) -> {
          if (method.getName().equals("run")) throw new Exception("checked");
          return method.isDefault() ? InvocationHandler.invokeDefault(self, method, values) : values[0];
        });
    @SuppressWarnings("unchecked") Comparator<Object> comparator = (Comparator<Object>) proxy;
    Report.value("proxy", () -> comparator.reversed().compare(1, 2));
    Report.effect("undeclared", ((Runnable) proxy)::run);
  }

  public static void main(String[] arguments) throws Exception {
    class Local {}
    for (Class<?> type : List.of(Mirrors.class, Tag.class, Shape.class, Point.class, Origin.class, Origin.ZERO.getClass(),
        Members.class, Members[][].class, Local.class, new Object() {}.getClass(), int.class, void.class, int[].class)) {
      describe(type);
    }
    calls();
    arraysAndProxies();
  }
}

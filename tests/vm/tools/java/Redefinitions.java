import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.instrument.*;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.security.ProtectionDomain;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** java.lang.instrument. */
public class Redefinitions {
  @Retention(RetentionPolicy.RUNTIME)
  @interface Tag {
    String value();
  }

  static class Subject implements Supplier<String> {
    int field = 7;

    @Tag("old-tag")
    public String get() {
      return "old-" + field;
    }

    /** All that follows the interruption is linked only then, in the old constant pool. */
    static String interrupted(Waits.Task interruption) throws Exception {
      String first = "old-1";
      interruption.run();
      System.gc();
      try {
        throw new IllegalStateException("old-" + List.of(1, 2).size());
      } catch (IllegalStateException caught) {
        return first + " " + caught.getMessage();
      }
    }

    static String hot(Waits.Task interruption) throws Exception {
      if (interruption != null) interruption.run();
      return "old-hot";
    }

    static int length(String text) {
      return text.length();
    }
  }

  static class Child extends Subject {}

  static class Late {
    static String get() {
      return "aaa bbb";
    }
  }

  static final Instrumentation agent = Agent.instrumentation;
  static final byte[] original = ClassFiles.read("Redefinitions$Subject");

  static void redefine(byte[] bytes) throws Exception {
    agent.redefineClasses(new ClassDefinition(Subject.class, bytes));
  }

  /** Shifts every constant to another index, and every instruction to another place. */
  static byte[] rearranged(byte[] bytes) {
    return Rewriting.shifted(bytes, 11);
  }

  static ClassFileTransformer transformer(String target, UnaryOperator<byte[]> change) {
    return new ClassFileTransformer() {
      public byte[] transform(ClassLoader loader, String name, Class<?> redefined, ProtectionDomain domain, byte[] bytes) {
        if (!target.equals(name)) return null;
        System.out.println("transforming " + name + (redefined == null ? "" : " again"));
        return change.apply(bytes);
      }
    };
  }

  static void everyRouteSeesTheNewCode() throws Throwable {
    Subject child = new Child();
    Supplier<String> reference = child::get;
    Method method = Subject.class.getMethod("get");
    MethodHandle handle = MethodHandles.lookup().findVirtual(Subject.class, "get", MethodType.methodType(String.class));
    NullPointerException early = null;
    try {
      Subject.length(null);
    } catch (NullPointerException caught) {
      early = caught;
    }
    for (String age : List.of("old", "new")) {
      if (age.equals("new")) {
        byte[] next = rearranged(ClassFiles.replace(original, "old-", "new-"));
        System.out.println("the running frame said: " + Subject.interrupted(() -> redefine(next)));
      }
      for (int i = 0; i < 3000; i++) Checks.check(child.get().startsWith(age), "stale code");
      System.out.println(child.get() + " " + reference.get() + " " + method.invoke(child) + " " + (String) handle.invoke(child)
          + " " + Child.class.getDeclaredMethods().length + " " + Subject.class.getDeclaredMethod("get").getAnnotation(Tag.class).value());
    }
    System.out.println("the next call said: " + Subject.interrupted(() -> {}));
    // HotSpot forgets the old code, and has no message at all.
    Checks.check(early.getMessage() == null || early.getMessage().contains("\"text\" is null"), early.getMessage());
    redefine(original);
  }

  static void compiledFrameFinishesInOldCode() throws Exception {
    for (int i = 0; i < 20_000; i++) Subject.hot(i % 2 == 0 ? null : () -> {});
    byte[] next = rearranged(ClassFiles.replace(original, "old-", "new-"));
    System.out.println(Subject.hot(() -> redefine(next)) + " " + Subject.hot(null));
  }

  static void refusals() throws Exception {
    byte[] tooNew = original.clone();
    tooNew[7] = 99;
    for (byte[] bytes : List.of(
        ClassFiles.replace(original, "field", "other"), ClassFiles.replace(original, "\u0003hot", "\u0003hat"),
        ClassFiles.replace(original, "java/util/function/Supplier", "java/util/function/Consumer"),
        ClassFiles.replace(original, "Redefinitions$Subject", "Redefinitions$Another"), Rewriting.unverifiable(original),
        new byte[] {1, 2, 3}, tooNew)) {
      try {
        agent.redefineClasses(new ClassDefinition(Late.class, ClassFiles.replace(ClassFiles.read("Redefinitions$Late"), "aaa", "zzz")),
            new ClassDefinition(Subject.class, bytes));
        System.out.println("accepted");
      } catch (LinkageError | UnsupportedOperationException refusal) {
        // A renamed method is both, and which HotSpot notices first depends on addresses.
        System.out.println(refusal.toString().replace("delete a method", "add a method"));
      }
    }
    System.out.println("unchanged: " + Late.get());
    Runnable lambda = () -> {};
    for (Class<?> type : List.of(int.class, int[].class, lambda.getClass(), String.class))
      System.out.println("modifiable: " + agent.isModifiableClass(type));
  }

  static void transformers() throws Exception {
    String name = "Redefinitions$Late";
    ClassFileTransformer once = transformer(name, bytes -> ClassFiles.replace(bytes, "aaa", "AAA"));
    ClassFileTransformer again = transformer(name, bytes -> ClassFiles.replace(bytes, "bbb", "BBB"));
    agent.addTransformer(again, true);
    agent.addTransformer(once);
    System.out.println(Late.get());
    agent.removeTransformer(again);
    agent.retransformClasses(Late.class);
    System.out.println(Late.get());
    agent.removeTransformer(once);
  }

  static void classOfTheJdk() throws Exception {
    ClassFileTransformer change = transformer("java/util/OptionalInt", bytes -> ClassFiles.replace(bytes, "Int.empty", "Int.blank"));
    System.out.println(java.util.OptionalInt.empty());
    agent.addTransformer(change, true);
    agent.retransformClasses(java.util.OptionalInt.class, Object.class, String.class, Thread.class);
    System.out.println(java.util.OptionalInt.empty());
    agent.removeTransformer(change);
  }

  public static void main(String[] arguments) throws Throwable {
    Checks.checkVm();
    List<Class<?>> loaded = List.of(agent.getAllLoadedClasses());
    System.out.println(Agent.options + " " + agent.isNativeMethodPrefixSupported() + " " + agent.getObjectSize(new long[100])
        + " " + loaded.contains(Agent.class) + loaded.contains(int[].class) + loaded.contains(int.class)
        + " " + List.of(agent.getInitiatedClasses(Agent.class.getClassLoader())).contains(Checks.class));
    transformers();
    everyRouteSeesTheNewCode();
    compiledFrameFinishesInOldCode();
    refusals();
    classOfTheJdk();
  }
}

import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;

/** At start-up, keeps its Instrumentation. When attached, makes the named class answer 2 instead of 1. */
public class Agent {
  static Instrumentation instrumentation;
  static String options;

  public static void premain(String given, Instrumentation offered) {
    options = given;
    instrumentation = offered;
  }

  public static void agentmain(String name, Instrumentation offered) throws Exception {
    // iconst_1 and iconst_2, each before ireturn.
    byte[] bytes = ClassFiles.replace(ClassFiles.read(name), "\u0004\u00ac", "\u0005\u00ac");
    offered.redefineClasses(new ClassDefinition(Class.forName(name), bytes));
  }
}

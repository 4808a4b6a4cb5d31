// Prints what each argument asks for: a system property, or one of the facts below.
public class Show {
  static Object fact(String name) throws Exception {
    switch (name) {
      case "heap": return Runtime.getRuntime().maxMemory() >> 20;
      case "processors": return Runtime.getRuntime().availableProcessors();
      case "asserts": return Show.class.desiredAssertionStatus();
      case "system-asserts": return String.class.desiredAssertionStatus();
      case "boot": return Show.class.getClassLoader() == null;
      case "opened": return Object.class.getModule().isOpen("java.io", Show.class.getModule());
      case "direct":
        try {
          return java.nio.ByteBuffer.allocateDirect(2 << 20).capacity();
        } catch (OutOfMemoryError refused) {
          return "refused";
        }
      case "collect":
        for (int round = 0; round < 20; round++) System.gc();
        Runtime.getRuntime().halt(0);
      case "child":
        String java = System.getProperty("java.home").concat("/bin/java");
        return new ProcessBuilder(java, "-server", "Show", "java.vm.name").inheritIO().start().waitFor();
      case "code-of-x": return System.getProperty("x").codePointAt(0);
      case "refresh-home":
        String home = System.getProperty("java.home");
        return new ProcessBuilder(System.getenv("FERMATA"), "--create-java-home", home).inheritIO().start().waitFor();
      default: return System.getProperty(name, name);
    }
  }

  public static void main(String[] names) throws Exception {
    StringBuilder line = new StringBuilder();
    for (String name : names) line.append(fact(name)).append(';');
    System.out.println(line);
  }
}

// Prints, in ASCII, each text that the VM hands from the command line to Java.
import java.lang.management.ManagementFactory;
import java.util.stream.Collectors;

public class Texts {
  static void show(String label, Object text) {
    System.out.println(
        label + ": " + String.valueOf(text).chars().mapToObj(Integer::toHexString).collect(Collectors.joining(" ")));
  }

  public static void main(String[] arguments) throws Exception {
    System.out.println("text is the argument: " + arguments[0].equals(System.getProperty("text")));
    for (String key : new String[] {"text", "java.class.path", "sun.java.command"}) show(key, System.getProperty(key));
    show("the text as a key", System.getProperty(arguments[0]));
    show("input arguments", ManagementFactory.getRuntimeMXBean().getInputArguments());
    // It throws if the folder's name comes back as another, which on HotSpot it can.
    if (System.getProperty("java.vm.name").startsWith("Fermata")) Class.forName("appended.Appended").getPackage();
    show("boot resource", Texts.class.getResource("/appended/Appended.class") != null);
  }
}

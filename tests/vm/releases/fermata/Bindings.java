package fermata;

/** Shows what the VM's built-ins and routines bind to. It must be on the boot class path. */
public final class Bindings {
  private static native String[] list();

  public static void main(String[] args) {
    System.out.println(System.getProperty("java.vm.name"));
    for (String line : list()) System.out.println(line);
  }
}

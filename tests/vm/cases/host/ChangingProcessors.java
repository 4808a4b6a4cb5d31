// The processor count follows the affinity mask.
public class ChangingProcessors {
  static { System.loadLibrary("ChangingProcessors"); }

  static native void keepOneProcessor();

  static native void restoreProcessors();

  public static void main(String[] args) {
    Runtime runtime = Runtime.getRuntime();
    int atStart = runtime.availableProcessors();
    keepOneProcessor();
    Waits.until(() -> runtime.availableProcessors() == 1);
    System.out.println("bean: " + java.lang.management.ManagementFactory.getOperatingSystemMXBean().getAvailableProcessors());
    restoreProcessors();
    Waits.until(() -> runtime.availableProcessors() == atStart);
    System.out.println("back to " + atStart);
  }
}

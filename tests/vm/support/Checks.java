// For tests that judge themselves. A failure on any thread ends the process.
final class Checks {
  // Whether Thread.stop, suspend and resume work.
  static final boolean CAN_STOP_THREADS = Runtime.version().feature() == 17;

  // The property "vm" names another, where a test runs on HotSpot too.
  static void checkVm() {
    String name = System.getProperty("java.vm.name");
    check(name.startsWith(System.getProperty("vm", "Fermata")), "another VM is running: " + name);
  }

  static void check(boolean condition, String otherwise) {
    if (condition) return;
    new AssertionError(otherwise).printStackTrace();
    Runtime.getRuntime().halt(1);
  }
}

// Makes a thread late for a stop, in the only way there is: by a signal whose handler does not return.
// Usage: Late LIBRARY sleep|spin. The handler returns once the file "log" has a timeout warning.
public class Late {
  static native void markVictim();
  static native void stallVictim(boolean spins);

  static volatile boolean isSpinning, isDone;

  public static void main(String[] arguments) throws Exception {
    System.load(arguments[0]);
    Thread victim = Cases.start("the victim", () -> {
      markVictim();
      while (!isDone) isSpinning = true;
      return null;
    });
    Cases.await(() -> isSpinning);
    stallVictim(arguments[1].equals("spin"));
    System.gc();
    isDone = true;
    victim.join();
    Cases.run(Late.class);
  }
}

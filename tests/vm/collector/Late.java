// Makes a thread late for a stop, in the only way there is: by a signal whose handler does not return.
// Usage: Late LIBRARY spin|sleep|freeze|exit|terminate. The handler does that once the file "log" has a timeout warning.
// It needs -Xint, or the signal might find the victim holding a lock of the compiler, which would be late too.
public class Late {
  static native void markVictim();
  static native void stallVictim(int behaviour);

  static volatile boolean isSpinning, isDone;

  public static void main(String[] arguments) throws Exception {
    System.load(arguments[0]);
    Thread victim = Waits.start("the victim", () -> {
      markVictim();
      while (!isDone) isSpinning = true;
    });
    Waits.until(() -> isSpinning);
    stallVictim(java.util.List.of("spin", "sleep", "freeze", "exit", "terminate").indexOf(arguments[1]));
    System.gc();
    if (arguments[1].equals("terminate")) victim.join();
    isDone = true;
    victim.join();
    Cases.run(Late.class);
  }
}

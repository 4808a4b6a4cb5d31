// Under -Xrs no thread hands signals to Java, and those that end the VM cannot be handled.
// options: -Xrs
import java.util.concurrent.atomic.AtomicInteger;
import sun.misc.Signal;

public class ReducedSignals {
  public static void main(String[] args) {
    AtomicInteger runs = new AtomicInteger();
    for (String name : "HUP INT TERM QUIT SEGV FPE ILL KILL BUS USR1 WINCH".split(" ")) {
      try {
        Signal.handle(new Signal(name), signal -> runs.incrementAndGet());
        Signal.raise(new Signal(name));
        System.out.println(name + " raised");
      } catch (IllegalArgumentException refusal) {
        System.out.println(refusal.getMessage());
      }
    }
    boolean hasDispatcher = Thread.getAllStackTraces().keySet().stream().anyMatch(t -> t.getName().startsWith("Signal"));
    System.out.println("dispatcher: " + hasDispatcher + ", runs: " + runs);
  }
}

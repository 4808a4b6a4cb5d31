// Java may handle the signals that the VM uses too, and may put the VM's handlers back.
import java.util.concurrent.Semaphore;
import sun.misc.Signal;
import sun.misc.SignalHandler;

public class SharedSignals {
  public static void main(String[] args) throws Exception {
    Semaphore runs = new Semaphore(0);
    for (String name : "BUS PIPE XFSZ".split(" ")) {
      Signal signal = new Signal(name);
      SignalHandler earlier = Signal.handle(signal, unused -> runs.release());
      Signal.raise(signal);
      runs.acquire();
      Signal.handle(signal, earlier);
      System.out.println(name + " handled");
    }
    new ProcessBuilder("sh", "-c", "kill -PIPE $PPID; kill -XFSZ $PPID").start().waitFor();
    System.out.println("survived");
  }
}

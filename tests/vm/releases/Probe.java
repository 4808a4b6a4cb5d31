import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Prints the VM's name and the named properties, or with "finalize" whether an object gets finalized. */
public class Probe {
  static final CountDownLatch finalized = new CountDownLatch(1);

  @Override
  @SuppressWarnings({"deprecation", "removal"})
  protected void finalize() {
    finalized.countDown();
  }

  @SuppressWarnings("removal")
  static boolean finalizes() throws InterruptedException {
    var gone = new java.lang.ref.WeakReference<>(new Probe());
    while (gone.get() != null) System.gc();
    System.runFinalization();
    return finalized.await(Boolean.getBoolean("patient") ? 60 : 0, TimeUnit.SECONDS);
  }

  public static void main(String[] args) throws InterruptedException {
    System.out.print(System.getProperty("java.vm.name"));
    for (String key : args) System.out.print(";" + (key.equals("finalize") ? finalizes() : System.getProperty(key)));
    System.out.println();
  }
}

// JNI and stops of the world, with every step forced. See stops.c.
import java.lang.ref.WeakReference;
import java.util.Arrays;

public class Stops {
  static native void stallInsideVm(int[] array);
  static native void callInUntilReleased(int[] array);
  static native void returnWhenTold();
  static native void noteReturned(boolean really);
  static native void awaitAllInPlace();
  static native String observeStop();

  static native void writeInCriticalSection(byte[] array);
  static native void awaitCriticalSection();
  static native void endCriticalSection();

  static Thread start(Runnable task) {
    Thread thread = new Thread(task);
    thread.start();
    return thread;
  }

  // A thread that is stuck inside the VM keeps a stop open for as long as the observer needs.
  static void nativeThreadsAreHeld() throws Exception {
    int[] array = new int[4];
    String[] seen = new String[1];
    noteReturned(false);
    Thread[] threads = {
      start(() -> seen[0] = observeStop()),
      start(() -> callInUntilReleased(array)),
      start(() -> { returnWhenTold(); noteReturned(true); }),
      start(() -> stallInsideVm(array)),
    };
    awaitAllInPlace();
    System.gc();
    for (Thread thread : threads) thread.join();
    System.out.println(seen[0]);
  }

  static void collectsDuringCriticalSection(int length) throws Exception {
    byte[] array = new byte[length];
    Thread writer = start(() -> writeInCriticalSection(array));
    awaitCriticalSection();
    array[1] = 2;
    WeakReference<Object> garbage = new WeakReference<>(new Object());
    System.gc();
    boolean collected = garbage.get() == null;
    endCriticalSection();
    writer.join();
    System.out.println("collected " + collected + ", kept " + Arrays.toString(Arrays.copyOf(array, 4)));
  }

  public static void main(String[] arguments) throws Exception {
    System.loadLibrary("jni_tests");
    nativeThreadsAreHeld();
    collectsDuringCriticalSection(16);
    collectsDuringCriticalSection(4 << 20);
  }
}

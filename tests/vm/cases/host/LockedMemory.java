// The kernel does not take back locked pages, so they keep their content.
// options: -Xmx128m -Xmn2m
// arguments: page all
import java.util.Arrays;
import java.util.stream.IntStream;

public class LockedMemory {
  static { System.loadLibrary("LockedMemory"); }

  /** Locks the page in the middle of the array. */
  static native boolean lockPage(byte[] array);

  /** Most users may not. */
  static native void tryToLockAll();

  static void fillAndLock(boolean locksAll) {
    byte[] array = new byte[8 << 20];
    Arrays.fill(array, (byte) 1);
    if (locksAll) tryToLockAll();
    else System.out.println("locked: " + lockPage(array));
  }

  public static void main(String[] args) {
    fillAndLock(args[0].equals("all"));
    System.gc();
    byte[] fresh = new byte[8 << 20];
    System.out.println("not zero: " + IntStream.range(0, fresh.length).filter(i -> fresh[i] != 0).count());
  }
}

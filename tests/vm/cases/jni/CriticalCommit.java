// A critical section works on the array itself, whatever its size and whatever the mode of the release.
// fermata: -Xint
// fermata: -Xcomp
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;

public class CriticalCommit {
  static final int COMMIT = 1, ABORT = 2;
  static final VarHandle ELEMENT = MethodHandles.arrayElementVarHandle(int[].class);

  // Writes element 0, commits, writes element 1 and releases. Returns what isCopy said.
  static native boolean writeInTwoSteps(int[] array, int lastMode);
  // Makes each element of `to` one more than the previous of `from`. Returns whether the pointers were equal.
  static native boolean shift(int[] from, int[] to, int mode);
  // Within one section: awaits the question in element 0, writes the reply there, and awaits a change.
  static native void answer(int[] array, int question, int reply);

  static String start(int[] array) { return Arrays.toString(Arrays.copyOf(array, 4)); }

  static void converse(int[] array) throws InterruptedException {
    Thread first = Waits.start("first", () -> answer(array, 1, 2));
    Thread second = Waits.start("second", () -> answer(array, 2, 3));
    ELEMENT.setVolatile(array, 0, 1);
    while ((int) ELEMENT.getVolatile(array, 0) != 3) Thread.yield();
    array[1] = 5;
    ELEMENT.setVolatile(array, 0, 4);
    first.join();
    second.join();
  }

  public static void main(String[] arguments) throws Exception {
    System.loadLibrary("CriticalCommit");
    for (int length : new int[] {4, 100, 4092, 4093, 100_000}) {
      int[] shared = new int[length];
      converse(shared);
      System.out.println(length + " elements, three threads: " + start(shared));
      for (int mode : new int[] {0, COMMIT, ABORT}) {
        int[] array = new int[length], other = new int[length];
        System.out.println("copy " + writeInTwoSteps(array, mode) + " " + start(array));
        System.out.println("same " + shift(array, other, mode) + " " + start(other));
        System.out.println("same " + shift(array, array, mode) + " " + start(array));
      }
    }
  }
}

// A thread that exits or is cancelled in a native method, below Java frames, does not harm later collections.
// HotSpot goes on reading the dead stack, so it cannot be the judge.
// options: -Xmx64m -Xmn2m
// fermata: -Xint -XX:+VerifyHeap
// fermata: -Xcomp -XX:CompileCommand=compileonly,UnwoundThreads::* -XX:+VerifyHeap
public class UnwoundThreads {
  static { System.loadLibrary("UnwoundThreads"); }

  /** Calls descend on a new C thread, and waits for that to end. */
  static native void runThread(boolean isCancelled, boolean detachesInDestructor);

  static native void end();

  static volatile Object sink;
  static volatile Thread victim;

  static int descend(int depth) {
    victim = Thread.currentThread();
    int[] local = new int[depth + 1];
    synchronized (local) {
      if (depth == 0) end();
      return descend(depth - 1) + local.length;
    }
  }

  public static void main(String[] args) {
    for (boolean isCancelled : new boolean[] {false, true}) {
      for (boolean detaches : new boolean[] {false, true}) {
        runThread(isCancelled, detaches);
        for (int i = 0; i < 10_000; i++) sink = new byte[1000];
        System.gc();
        System.out.println(victim.getState() + " with frames: " + victim.getStackTrace().length);
      }
    }
  }
}

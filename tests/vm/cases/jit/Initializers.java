// Code that becomes hot while its class is being initialized is compiled for the initializing thread alone.
// fermata: -Xbatch -XX:CompileThreshold=20
// fermata: -Xcomp
public class Initializers {
  static volatile long seenByOther = -1;
  static Thread other;

  // Outside Table, so that only its compiled check can make another thread wait.
  static long read() {
    return Table.late + Table.twice(Table.cells[0]) + new Table().one;
  }

  static void readOnOtherThread() {
    seenByOther = read();
  }

  static class Table {
    static final int[] cells = new int[100];
    static final long late;
    final int one = Integer.signum(5);

    static int twice(int value) {
      return 2 * value;
    }

    static {
      long early = 0;
      for (int i = 0; i < 20_000; i++) early += read() + cells[i % 100]++;
      other = Waits.start("other", Initializers::readOnOtherThread);
      // It must now come to stand in read(), since the class is not ready.
      while (seenByOther < 0 && !isIn(other, "read")) Thread.yield();
      late = 1_000_000;
      System.out.println(early + " " + seenByOther + " " + read());
    }
  }

  static boolean isIn(Thread thread, String method) {
    StackTraceElement[] stack = thread.getStackTrace();
    return stack.length > 0 && stack[0].getMethodName().equals(method);
  }

  static int readBroken() {
    return Broken.count++;
  }

  static class Broken {
    static int count;

    static {
      while (readBroken() < 20_000) {}
      if (count > 0) throw new IllegalStateException("after " + count);
    }
  }

  public static void main(String[] arguments) throws Exception {
    System.out.println(read());
    other.join();
    System.out.println(seenByOther);
    for (int i = 0; i < 2; i++) Report.kind("broken", Initializers::readBroken);
  }
}

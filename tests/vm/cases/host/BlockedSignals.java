// A C thread that blocks every signal still gets those that the VM needs, and so do the threads that it starts.
// fermata: -Xint
// fermata: -Xbatch -XX:SafepointPoll=thread-page -XX:+SafepointALot
// fermata: -Xbatch -XX:-UseMembar -XX:+SafepointALot
import static java.nio.file.StandardOpenOption.*;

import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

public class BlockedSignals {
  static { System.loadLibrary("BlockedSignals"); }

  /** Calls `visit` on such a thread. False if it does not have its mask back after detaching. */
  static native boolean callFromNewThread();

  static native boolean isBlocked(int signal);

  static volatile long sum;

  static void work() throws Exception {
    for (int i = 0; i < 2_000_000; i++) sum += i;
    try (FileChannel file = FileChannel.open(Path.of("mapped"), CREATE, READ, WRITE)) {
      MappedByteBuffer buffer = file.map(FileChannel.MapMode.READ_WRITE, 0, 8192);
      file.truncate(0);
      buffer.get(5000);
      Thread.sleep(1); // HotSpot throws a little later.
    } catch (InternalError expected) {
      System.out.println("InternalError");
    }
    int usr1 = 10, term = 15;
    System.out.println("blocks USR1: " + isBlocked(usr1) + ", TERM: " + isBlocked(term));
  }

  static void visit() throws Exception {
    work();
    Waits.start("child", BlockedSignals::work).join();
  }

  public static void main(String[] args) {
    System.out.println("restored: " + callFromNewThread());
  }
}

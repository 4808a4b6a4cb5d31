// An unrolled loop over a buffer stores its position only now and then. At a fault it is exact all the same.
// HotSpot throws only at some later time.
// fermata: -Xint
// fermata: -Xbatch -XX:CompileThreshold=20 -XX:Tier4InvocationThreshold=100
import static java.nio.file.StandardOpenOption.*;

import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.*;

public class TruncatedLoops {
  static final int PAGE = 4096;
  static long sum;

  static void write(ByteBuffer buffer, int value) {
    while (buffer.hasRemaining()) buffer.putInt(value++);
  }

  static void read(ByteBuffer buffer) {
    long total = 0;
    try {
      while (buffer.hasRemaining()) total += buffer.getInt();
    } finally {
      sum = total;
    }
  }

  public static void main(String[] args) throws Exception {
    try (FileChannel file = FileChannel.open(Files.write(Path.of("mapped"), new byte[2 * PAGE]), READ, WRITE)) {
      ByteBuffer buffer = file.map(FileChannel.MapMode.READ_WRITE, 0, 2 * PAGE);
      for (int i = 0; i < 500; i++) {
        write(buffer.clear(), i);
        read(buffer.clear());
      }
      file.truncate(PAGE);
      for (int start = 0; start < 36; start += 4) {
        try {
          write(buffer.position(start), start);
        } catch (InternalError e) {
          System.out.print(buffer.position() + " " + buffer.getInt(PAGE - 4));
        }
        try {
          read(buffer.position(start));
        } catch (InternalError e) {
          System.out.println(" " + buffer.position() + " " + sum);
        }
      }
    }
  }
}

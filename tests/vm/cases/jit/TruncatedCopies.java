// A compiled copy that meets the end of a truncated file throws at once, whether or not its handler is compiled.
// HotSpot throws only at some later time.
// fermata: -Xbatch -XX:CompileThreshold=20
// fermata: -Xbatch -XX:CompileThreshold=20 -XX:Tier4InvocationThreshold=100 -XX:+SafepointALot -XX:+DeoptimizeALot
import static java.nio.file.StandardOpenOption.*;

import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.*;

public class TruncatedCopies {
  static boolean fails(MappedByteBuffer buffer, int kind, int place) {
    try {
      switch (kind) {
        case 0 -> buffer.get(place, new byte[100]);
        case 1 -> buffer.put(place, new byte[20]);
        default -> buffer.put(place, buffer, 100, 100);
      }
      return false;
    } catch (InternalError e) {
      return true;
    }
  }

  public static void main(String[] args) throws Exception {
    try (FileChannel file = FileChannel.open(Files.write(Path.of("mapped"), new byte[1 << 16]), READ, WRITE)) {
      MappedByteBuffer buffer = file.map(FileChannel.MapMode.READ_WRITE, 0, 1 << 16);
      for (int i = 0; i < 3000; i++) fails(buffer, i % 3, 5000);
      file.truncate(4096);
      for (int place : new int[] {5000, 4090, 3000}) {
        int failures = 0;
        for (int i = 0; i < 600; i++) failures += fails(buffer, i % 3, place) ? 1 : 0;
        System.out.println(place + ": " + failures);
      }
    }
  }
}

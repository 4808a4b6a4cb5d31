import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.IntSupplier;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordingStream;

/**
 * Runs each workload on a thread of its name until that has been sampled often enough. Prints the thread and the
 * frames of each sample.
 */
public class Sampled {
  static final int SAMPLES = 100;
  static volatile boolean isOver;
  static volatile int sink;
  static final byte[] FROM = new byte[1 << 14], TO = new byte[1 << 14];

  /** It has no loop and no call, so no poll is ever in it. */
  static int small(int value) {
    value = (value ^ value >>> 15) * 0x2c1b3c6d;
    value = (value ^ value >>> 12) * 0x297a2d39;
    return (value ^ value >>> 15) * 0x45d9f3b;
  }

  static int loop() {
    int value = sink;
    for (int round = 1; round < 1000; round++) value = small(value + round);
    return value;
  }

  static void copy() { System.arraycopy(FROM, 0, TO, 0, FROM.length); }

  static int copies() {
    for (int round = 0; round < 100; round++) copy();
    return TO[0];
  }

  static void repeat(String name, IntSupplier work) {
    Thread thread = new Thread(() -> {
      while (!isOver) sink = work.getAsInt();
    }, name);
    thread.setDaemon(true);
    thread.start();
  }

  static int read(InputStream silent) {
    try {
      return silent.read();
    } catch (Exception unexpected) {
      throw new AssertionError(unexpected);
    }
  }

  static String describe(RecordedFrame frame) { return frame.getMethod().getName() + "/" + frame.getType().replace(' ', '_'); }

  public static void main(String[] arguments) throws Exception {
    for (int round = 0; round < Integer.getInteger("warm", 0); round++) sink = loop() + (round < 500 ? copies() : 0);
    InputStream silent = Channels.newInputStream(Pipe.open().source());
    var samples = new ConcurrentLinkedQueue<RecordedEvent>();
    List<String> names = List.of("loop", "copies", "read");
    try (RecordingStream stream = new RecordingStream()) {
      for (String type : List.of("jdk.ExecutionSample", "jdk.NativeMethodSample")) stream.enable(type).withPeriod(Duration.ofMillis(2));
      stream.setReuse(false);
      stream.onEvent(samples::add);
      stream.onFlush(() -> {
        if (names.stream().allMatch(name -> samples.stream().filter(sample -> threadOf(sample).equals(name)).count() >= SAMPLES)) stream.close();
      });
      repeat("loop", Sampled::loop);
      repeat("copies", Sampled::copies);
      repeat("read", () -> read(silent));
      stream.start();
    }
    isOver = true;
    for (RecordedEvent sample : samples) {
      System.out.println(sample.getEventType().getName() + " " + threadOf(sample) + " " + String.join(" ", sample.getStackTrace().getFrames().stream().map(Sampled::describe).toList()));
    }
  }

  static String threadOf(RecordedEvent sample) { return sample.getThread("sampledThread").getJavaName(); }
}

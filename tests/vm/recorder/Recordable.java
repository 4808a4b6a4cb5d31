import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import jdk.jfr.Event;
import jdk.jfr.Name;
import jdk.jfr.consumer.EventStream;
import jdk.jfr.consumer.RecordingFile;
import jdk.management.jfr.FlightRecorderMXBean;
import jdk.management.jfr.RemoteRecordingStream;

/** Does what each line of its input says, and then prints "done". */
public class Recordable {
  @Name("test.Note")
  static class Note extends Event {
    String text;

    static void commit(String text) {
      Note note = new Note();
      note.text = text;
      note.commit();
    }
  }

  static volatile Object sink;

  /** Returns once a reader of the repository has seen the note. */
  static void noteAndAwaitFlush(String text) throws Exception {
    try (EventStream stream = EventStream.openRepository()) {
      stream.setStartTime(java.time.Instant.EPOCH);
      stream.onEvent("test.Note", note -> {
        if (note.getString("text").equals(text)) stream.close();
      });
      Note.commit(text);
      stream.start();
    }
  }

  /** Each text is given twice, so that the JDK pools it. Chunks end and constants are dropped meanwhile. */
  static void flood(int count) {
    IntStream.range(0, count).parallel().forEach(number -> {
      String text = "a text among very many, with the number " + number;
      Note.commit(text);
      Note.commit(text);
    });
  }

  static void exhaust() {
    byte[][] hoard = new byte[1000][];
    try {
      for (int index = 0; index < hoard.length; index++) hoard[index] = new byte[1 << 20];
    } catch (OutOfMemoryError expected) {
      return;
    }
    throw new AssertionError("the heap holds " + hoard.length + " MiB");
  }

  static void printNotes(Path file) throws Exception {
    long count = 0, damaged = 0;
    try (RecordingFile events = new RecordingFile(file)) {
      while (events.hasMoreEvents()) {
        var event = events.readEvent();
        if (!event.getEventType().getName().equals("test.Note")) continue;
        count++;
        if (event.getString("text") == null || event.getThread() == null || event.getStackTrace().getFrames().get(0).getMethod().getType().getName() == null) damaged++;
      }
    }
    System.out.println(count + " notes, " + damaged + " damaged");
  }

  static void useBean() throws Exception {
    var server = ManagementFactory.getPlatformMBeanServer();
    CountDownLatch seen = new CountDownLatch(1);
    try (RemoteRecordingStream stream = new RemoteRecordingStream(server)) {
      stream.onEvent("test.Note", note -> seen.countDown());
      stream.startAsync();
      Note.commit("remote");
      seen.await();
    }
    FlightRecorderMXBean bean = ManagementFactory.getPlatformMXBean(FlightRecorderMXBean.class);
    long id = bean.newRecording();
    bean.startRecording(id);
    Note.commit("by the bean");
    bean.stopRecording(id);
    bean.copyTo(id, "bean.jfr");
    printNotes(Path.of("bean.jfr"));
  }

  public static void main(String[] arguments) throws Exception {
    if (!System.getProperty("java.vm.name").startsWith(System.getProperty("vm"))) throw new AssertionError("another VM");
    System.out.println("ready");
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null && !line.equals("exit"); System.out.println("done")) {
      String[] words = line.split(" ");
      switch (words[0]) {
        case "note" -> Note.commit(words[1]);
        case "flushed" -> noteAndAwaitFlush(words[1]);
        case "flood" -> flood(Integer.parseInt(words[1]));
        case "count" -> printNotes(Path.of(words[1]));
        case "bean" -> useBean();
        case "exhaust" -> exhaust();
        case "halt" -> Runtime.getRuntime().halt(0);
        case "collect" -> {
          for (int round = 0; round < 200_000; round++) sink = new long[100];
          System.gc();
        }
        default -> throw new IllegalArgumentException(line);
      }
    }
  }
}

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordingFile;

/** The events of a recording, as the JDK's parser reads them. */
record Recorded(List<RecordedEvent> events) {
  interface Work {
    void run() throws Exception;
  }

  static Recorded during(Consumer<Recording> setUp, Work work) throws Exception {
    try (Recording recording = new Recording()) {
      setUp.accept(recording);
      recording.start();
      work.run();
      recording.stop();
      return of(recording);
    }
  }

  static Recorded of(Recording recording) throws Exception {
    Path file = Files.createTempFile(Path.of("."), "recording", ".jfr");
    recording.dump(file);
    return of(file);
  }

  static Recorded of(Path file) throws Exception {
    List<RecordedEvent> events = RecordingFile.readAllEvents(file);
    events.sort(Comparator.comparing(RecordedEvent::getEndTime));
    return new Recorded(events);
  }

  List<RecordedEvent> all(String type) {
    return events.stream().filter(event -> event.getEventType().getName().equals(type)).toList();
  }

  List<RecordedEvent> all(String type, String thread) {
    return all(type).stream().filter(event -> event.getThread() != null && thread.equals(event.getThread().getJavaName())).toList();
  }

  /** The names of the methods, youngest first. */
  static List<String> stackOf(RecordedEvent event) {
    return event.getStackTrace().getFrames().stream().map(frame -> frame.getMethod().getName()).toList();
  }

  static String describe(RecordedFrame frame) {
    return frame.getMethod().getType().getName() + "." + frame.getMethod().getName() + ":" + frame.getLineNumber();
  }
}

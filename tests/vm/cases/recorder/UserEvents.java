// labels: slow
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.lang.reflect.Modifier;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import jdk.jfr.*;
import jdk.jfr.consumer.RecordedClass;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingStream;

/** Events that Java code commits: the program's own, and the JDK's. */
public class UserEvents {
  @Name("test.Fields")
  static class Fields extends Event {
    byte small = -3;
    short medium = -300;
    char letter = '\u20ac';
    int number = Integer.MIN_VALUE;
    long large = -1;
    float single = 1.5f;
    double wide = -0.25;
    boolean truth = true;
    String text, nothing;
    Thread thread = Thread.currentThread();
    Class<?> type = String[].class;
  }

  @Name("test.Numbered")
  @StackTrace(false)
  static class Numbered extends Event {
    int number;
    String text;

    static void commit(int number, String text) {
      Numbered event = new Numbered();
      event.number = number;
      event.text = text;
      event.commit();
    }
  }

  @Name("test.Ticking")
  static class Ticking extends Event {}

  @Label("A label before it")
  @Category({"Two", "Parts"})
  @Registered(false)
  abstract static class Hidden extends Event {}

  static class Unregistered extends Hidden {}

  public static class Parity extends SettingControl {
    private volatile String value = "any";

    public String combine(Set<String> values) { return values.size() == 1 ? values.iterator().next() : "any"; }
    public void setValue(String value) { this.value = value; }
    public String getValue() { return value; }
  }

  @Name("test.Filtered")
  static class Filtered extends Event {
    int number;

    @SettingDefinition
    boolean parity(Parity parity) { return parity.getValue().equals("any") || number % 2 == 1; }
  }

  public static class Unloadable implements Runnable {
    @Name("test.Unloadable")
    public static class Note extends Event {}

    public void run() { new Note().commit(); }
  }

  static void fields() throws Exception {
    System.out.println("enabled before: " + new Fields().isEnabled());
    String pooled = "a string that is long enough to be pooled \ud83d\ude00", huge = "\u00e9".repeat(200_000);
    List<String> texts = List.of("", "short", pooled, pooled, pooled, huge);
    List<RecordedEvent> events = Recorded.during(recording -> {}, () -> {
      for (String text : texts) {
        Fields event = new Fields();
        event.text = text;
        event.commit();
      }
    }).all("test.Fields");
    System.out.println("texts: " + events.stream().map(event -> event.getString("text")).toList().equals(texts));
    RecordedEvent event = events.get(0);
    for (String name : "small medium letter number large single wide truth nothing".split(" "))
      System.out.println(name + ": " + event.<Object>getValue(name));
    RecordedClass type = event.getClass("type");
    System.out.println(type.getName() + " " + type.getClassLoader().getName() + " " + type.getString("package.module.name"));
    System.out.println(event.getThread("thread").getJavaName() + " in " + event.getThread().getThreadGroup().getName());
    System.out.println(Recorded.describe(event.getStackTrace().getFrames().get(0)));
    System.out.println("enabled after: " + new Fields().isEnabled());
    System.out.println(Arrays.stream(Numbered.class.getDeclaredFields()).filter(field -> !Modifier.isStatic(field.getModifiers())).map(Object::toString).sorted().toList());
  }

  static boolean isRegistered(Class<?> type) {
    return FlightRecorder.getFlightRecorder().getEventTypes().stream().anyMatch(each -> each.getName().equals(type.getName()));
  }

  static void settings() throws Exception {
    new Unregistered().commit();
    System.out.println("registered: " + isRegistered(Unregistered.class));
    Runnable hook = () -> new Ticking().commit();
    FlightRecorder.addPeriodicEvent(Ticking.class, hook);
    EventFactory factory = EventFactory.create(List.of(new AnnotationElement(Name.class, "test.Dynamic")), List.of(new ValueDescriptor(int.class, "answer")));
    Recorded recorded = Recorded.during(recording -> {
      recording.enable(Filtered.class).with("parity", "odd").withoutStackTrace();
      recording.enable(Numbered.class).withThreshold(Duration.ofHours(1));
      recording.enable(Ticking.class).with("period", "endChunk");
    }, () -> {
      for (int number = 0; number < 4; number++) {
        Filtered event = new Filtered();
        event.number = number;
        event.commit();
      }
      Numbered.commit(1, "too short");
      Event dynamic = factory.newEvent();
      dynamic.set(0, 42);
      dynamic.commit();
      new Unregistered().commit();
      FlightRecorder.register(Unregistered.class);
      new Unregistered().commit();
    });
    FlightRecorder.removePeriodicEvent(hook);
    for (RecordedEvent event : recorded.all("test.Filtered")) System.out.println("odd: " + event.getInt("number") + " " + event.getStackTrace());
    for (String type : List.of("test.Numbered", "test.Ticking", Unregistered.class.getName())) System.out.println(type + ": " + recorded.all(type).size());
    System.out.println("dynamic: " + recorded.all("test.Dynamic").get(0).getInt("answer"));
  }

  static void inMemory() throws Exception {
    try (Recording recording = new Recording()) {
      recording.setToDisk(false);
      recording.start();
      Numbered.commit(1, "first");
      System.out.println("in memory: " + Recorded.of(recording).all("test.Numbered").size());
      Numbered.commit(2, "second");
      System.out.println("in memory: " + Recorded.of(recording).all("test.Numbered").size());
    }
  }

  static void stream() throws Exception {
    CountDownLatch hasSeenBoth = new CountDownLatch(2);
    try (RecordingStream stream = new RecordingStream()) {
      stream.onEvent("test.Numbered", event -> {
        System.out.println("streamed: " + event.getString("text") + " from " + event.getThread().getJavaName());
        hasSeenBoth.countDown();
      });
      stream.startAsync();
      Numbered.commit(1, "before a rotation");
      FlightRecorder.getFlightRecorder().takeSnapshot().close();
      Numbered.commit(2, "before a flush");
      hasSeenBoth.await();
    }
  }

  static WeakReference<ClassLoader> commitInNewLoader() throws Exception {
    ClassLoader loader = new ClassLoader("passing", null) {
      protected Class<?> findClass(String name) throws ClassNotFoundException {
        try (InputStream file = UserEvents.class.getResourceAsStream(name + ".class")) {
          byte[] bytes = file.readAllBytes();
          return defineClass(name, bytes, 0, bytes.length);
        } catch (Exception failure) {
          throw new ClassNotFoundException(name);
        }
      }
    };
    ((Runnable) loader.loadClass(Unloadable.class.getName()).getConstructor().newInstance()).run();
    return new WeakReference<>(loader);
  }

  static void unloading() throws Exception {
    RecordedEvent event = Recorded.during(recording -> {}, () -> {
      WeakReference<ClassLoader> loader = commitInNewLoader();
      for (int round = 0; round < 10 && loader.get() != null; round++) System.gc();
      System.out.println("unloaded: " + (loader.get() == null));
    }).all("test.Unloadable").get(0);
    var top = event.getStackTrace().getFrames().get(0);
    System.out.println(Recorded.describe(top) + " of " + top.getMethod().getType().getClassLoader().getName());
  }

  static void ofTheJdk() throws Exception {
    Recorded recorded = Recorded.during(recording -> {
      for (String name : "FileRead FileWrite SocketRead SocketWrite JavaExceptionThrow JavaErrorThrow".split(" "))
        recording.enable("jdk." + name).withoutThreshold().withStackTrace();
    }, () -> {
      try (var out = new FileOutputStream("seen"); var in = new FileInputStream("seen")) {
        out.write(new byte[7]);
        in.read(new byte[5]);
      }
      InetAddress loopback = InetAddress.getLoopbackAddress();
      try (var server = new ServerSocket(0, 1, loopback); var client = new Socket(loopback, server.getLocalPort()); var served = server.accept()) {
        client.getOutputStream().write(new byte[3]);
        served.getInputStream().read(new byte[1]);
      }
      new IllegalStateException("seen");
      new AssertionError("seen");
      try {
        System.out.println((new int[0])[1]);
      } catch (ArrayIndexOutOfBoundsException expected) {
        System.out.println("caught");
      }
    });
    for (RecordedEvent event : recorded.events()) {
      String type = event.getEventType().getName();
      if (type.contains("File") && "seen".equals(event.getString("path")) || type.contains("Socket"))
        System.out.println(type + " " + event.getLong(type.endsWith("Read") ? "bytesRead" : "bytesWritten"));
      if (type.endsWith("Throw") && String.valueOf(event.getString("message")).matches("seen|Index 1 .*"))
        System.out.println(type + " " + event.getClass("thrownClass").getName() + " " + Recorded.stackOf(event).contains("ofTheJdk"));
    }
  }

  public static void main(String[] arguments) throws Exception {
    fields();
    settings();
    inMemory();
    stream();
    unloading();
    ofTheJdk();
  }
}

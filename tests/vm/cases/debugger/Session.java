// A debugger's side of a JDI session with a child of the VM that runs this test. It prints what it sees.
import com.sun.jdi.*;
import com.sun.jdi.connect.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.io.*;
import java.util.*;
import java.util.stream.*;

final class Session implements AutoCloseable {
  final VirtualMachine vm;
  final EventRequestManager requests;
  /** That of the latest event. */
  ThreadReference thread;

  private final Process process;
  private final BufferedReader output;
  private final Class<?> test;
  private final Deque<Event> undelivered = new ArrayDeque<>();
  private boolean isSuspended;

  /** The program runs by itself until it prints "ready", and goes on when it has read a line. */
  Session(Class<?> test, Class<?> program, String... arguments) throws Exception {
    this.test = test;
    List<String> command = new ArrayList<>(List.of(ProcessHandle.current().info().command().get(), "--enable-preview",
        "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0"));
    // The child takes the flags with which the test is varied.
    command.addAll(java.lang.management.ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
        .filter(option -> option.startsWith("-X") && !option.contains("TieredStopAtLevel")).toList());
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), program.getName()));
    command.addAll(List.of(arguments));
    process = new ProcessBuilder(command).redirectErrorStream(true).start();
    Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
    output = process.inputReader();
    String port = output.readLine().replaceAll(".*: ", "");
    copyOutputUntil("ready");
    AttachingConnector connector = Bootstrap.virtualMachineManager().attachingConnectors().stream()
        .filter(each -> each.transport().name().equals("dt_socket")).findFirst().get();
    Map<String, Connector.Argument> address = connector.defaultArguments();
    address.get("hostname").setValue("127.0.0.1");
    address.get("port").setValue(port);
    vm = connector.attach(address);
    if (!vm.name().equals(System.getProperty("java.vm.name"))) throw new AssertionError(vm.name());
    requests = vm.eventRequestManager();
  }

  /** For the program. */
  static void awaitDebugger() throws IOException {
    System.out.println("ready");
    System.in.read();
  }

  void letGo() throws IOException {
    process.getOutputStream().write('\n');
    process.getOutputStream().flush();
  }

  private void copyOutputUntil(String last) throws IOException {
    for (String line; (line = output.readLine()) != null && !line.equals(last); ) {
      // The agent may be sending an event as the debugger leaves, or listening anew as the program ends.
      if (!line.startsWith("Listening for") && !line.startsWith("ERROR: ")) System.out.println("> " + line);
    }
  }

  @Override
  public void close() throws Exception {
    try {
      vm.dispose();
    } catch (VMDisconnectedException ended) {
      // The program has been quicker.
    }
    process.getOutputStream().close();
    copyOutputUntil(null);
    System.out.println("status " + process.waitFor());
  }

  ClassType type(Class<?> type) {
    return (ClassType) vm.classesByName(type.getName()).get(0);
  }

  Method method(Class<?> type, String name) {
    return type(type).methodsByName(name).get(0);
  }

  /** A line is counted from the method's first. */
  BreakpointRequest breakAt(Class<?> type, String name, int line) throws Exception {
    Method method = method(type, name);
    return enable(requests.createBreakpointRequest(method.locationsOfLine(method.location().lineNumber() + line).get(0)));
  }

  <T extends EventRequest> T enable(T request) {
    request.enable();
    return request;
  }

  /** Lets the program run until the next event, which must be of that kind. */
  <T extends Event> T await(Class<T> kind) throws Exception {
    if (undelivered.isEmpty()) {
      if (isSuspended) vm.resume();
      EventSet events = vm.eventQueue().remove();
      isSuspended = events.suspendPolicy() != EventRequest.SUSPEND_NONE;
      undelivered.addAll(events);
    }
    Event event = undelivered.remove();
    if (event instanceof LocatableEvent located) thread = located.thread();
    if (!kind.isInstance(event)) throw new AssertionError("awaited " + kind.getSimpleName() + ", got " + event);
    return kind.cast(event);
  }

  /** Runs to that line once. */
  void runTo(Class<?> type, String name, int line) throws Exception {
    BreakpointRequest request = breakAt(type, name, line);
    await(BreakpointEvent.class);
    requests.deleteEventRequest(request);
  }

  void step(int depth) throws Exception {
    StepRequest request = requests.createStepRequest(thread, StepRequest.STEP_LINE, depth);
    for (String pattern : List.of("java.*", "jdk.*", "sun.*")) request.addClassExclusionFilter(pattern);
    enable(request);
    await(StepEvent.class);
    requests.deleteEventRequest(request);
    show(List.of("into", "over", "out").get(depth - StepRequest.STEP_INTO), 1);
  }

  void suspend(String threadName) {
    vm.suspend();
    isSuspended = true;
    thread = threadNamed(threadName);
  }

  ThreadReference threadNamed(String name) {
    return vm.allThreads().stream().filter(each -> each.name().equals(name)).findFirst().get();
  }

  /** The youngest frame of a method with that name. */
  StackFrame frame(String name) throws Exception {
    return thread.frames().stream().filter(each -> each.location().method().name().equals(name)).findFirst().get();
  }

  Value local(String method, String name) throws Exception {
    StackFrame frame = frame(method);
    return frame.getValue(frame.visibleVariableByName(name));
  }

  void setLocal(String method, String name, Value value) throws Exception {
    StackFrame frame = frame(method);
    frame.setValue(frame.visibleVariableByName(name), value);
  }

  /** Prints the youngest frames of the program's own, with their variables. */
  void show(String title, int count) throws Exception {
    System.out.println(title + ":");
    for (StackFrame frame : thread.frames()) {
      if (!frame.location().declaringType().name().startsWith(test.getName()) || frame.location().lineNumber() < 0) continue;
      if (count-- == 0) return;
      System.out.println("  " + text(frame.location()) + " this=" + text(frame.thisObject()) + " " + frame.visibleVariables().stream()
          .map(variable -> variable.name() + "=" + text(frame.getValue(variable))).collect(Collectors.joining(" ")));
    }
  }

  static String text(Location location) {
    if (location == null) return "nowhere";
    Method method = location.method();
    if (method.isObsolete()) return "obsolete";
    return method.name() + "+" + (location.lineNumber() - method.location().lineNumber()) + "@" + location.codeIndex();
  }

  /** Without the ids of objects. */
  static String text(Value value) {
    if (value instanceof ArrayReference array) return array.getValues().stream().map(Session::text).toList().toString();
    if (value instanceof ThreadReference other) return "thread " + other.name();
    if (value instanceof StringReference || !(value instanceof ObjectReference object)) return String.valueOf(value);
    ReferenceType type = object.referenceType();
    if (type.name().startsWith("java.") && type.fieldByName("value") == null) return type.name();
    return type.name() + type.fields().stream().filter(field -> !field.isStatic()).map(field -> text(object.getValue(field))).toList();
  }

  static byte[] classFile(Class<?> type) throws IOException {
    try (InputStream file = type.getResourceAsStream(type.getName() + ".class")) {
      return file.readAllBytes();
    }
  }

  /** Has the class return "new" where it returned "old". */
  void redefine(Class<?> type) throws IOException {
    String text = new String(classFile(type), "ISO-8859-1").replace("\0\3old", "\0\3new");
    vm.redefineClasses(Map.of(type(type), text.getBytes("ISO-8859-1")));
  }
}

// What a debugger does through JDI with a program that it meets while that is still interpreted.
// arguments: steps changes exceptions fields methods monitors heap threads
// fermata: -XX:CollectEvery=400
// labels: slow
import com.sun.jdi.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.util.*;

public class Sessions {
  static class Program {
    static int total;
    static Program kept;
    long count;
    Object link;

    int twice(int number) {
      int doubled = 2 * number;
      return doubled;
    }

    static synchronized long combine(byte small, long wide, double real, String text) {
      List<String> words = List.of(text);
      float half = (float) real / 2;
      return small + wide + (long) half + words.get(0).length();
    }

    static String version() {
      return "old";
    }

    static void steps() {
      Program program = new Program();
      int first = program.twice(3);
      long second = combine((byte) first, 1L << 40, 5, "four");
      for (int round = 0; round < 2; round++)
        total += program.twice(round);
      System.out.println(first + " " + second + " " + total + " " + version());
    }

    static void fail(int divisor) {
      try {
        total = 1 / divisor;
        throw new IllegalStateException();
      } finally {
        total++;
      }
    }

    static void exceptions() {
      for (int divisor = 0; divisor < 2; divisor++) {
        try {
          fail(divisor);
        } catch (ArithmeticException expected) {
          total += 10;
        }
      }
    }

    static void fields() {
      Program program = new Program();
      for (int round = 0; round < 3; round++) {
        program.count += round;
        program.link = "round " + round;
        total = (int) program.count;
      }
    }

    static void monitors() throws InterruptedException {
      Program lock = kept = new Program();
      Thread rival = new Thread(lock::notifyOwner, "rival");
      synchronized (lock) {
        rival.start();
        while (total == 0 || rival.getState() != Thread.State.BLOCKED) Thread.yield();
        synchronized (lock) { total++; }
        lock.wait();
      }
      rival.join();
    }

    synchronized void notifyOwner() {
      notify();
    }

    static void heap() throws Exception {
      kept = new Program();
      Program[] others = {new Program(), new Program()};
      others[0].link = kept;
      ClassLoader loader = new java.net.URLClassLoader(new java.net.URL[] {Program.class.getProtectionDomain().getCodeSource().getLocation()}, null);
      Class.forName("Sessions$Unloaded", true, loader);
      loader = null;
      while (total == 0) System.gc();
    }

    static void threads() {
      for (int round = 0; round < 2; round++) {
        try {
          Thread.sleep(round == 0 ? Long.MAX_VALUE : 0);
          total++;
        } catch (InterruptedException | IllegalStateException e) {
          System.out.println(e.getClass());
        }
      }
    }

    static class Starter {
      public static void main(String[] arguments) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, e) -> System.out.println("uncaught " + e));
        java.lang.reflect.Method scenario = Program.class.getDeclaredMethod(arguments[0]);
        new Program().link = new IllegalStateException();  // The debugger needs both classes.
        Session.awaitDebugger();
        if (arguments[0].equals("exceptions")) exceptions();
        else scenario.invoke(null);
        System.in.read();
      }
    }
  }

  static class Unloaded {}

  static final Class<?> PROGRAM = Program.class;

  static Session start(String method) throws Exception {
    Session session = new Session(Sessions.class, Program.Starter.class, method);
    BreakpointRequest first = session.breakAt(PROGRAM, method, 0);
    session.letGo();
    session.await(BreakpointEvent.class);
    session.requests.deleteEventRequest(first);
    return session;
  }

  static void steps(Session session) throws Exception {
    for (int depth : new int[] {2, 1, 2, 3, 2, 1, 2, 2, 1, 1, 2, 1, 3, 2, 2, 2}) session.step(depth);
    for (LocalVariable variable : session.method(PROGRAM, "combine").variables())
      System.out.println(variable.name() + " " + variable.signature() + " " + variable.genericSignature() + " " + variable.isArgument());
    ClassType type = session.type(PROGRAM);
    System.out.println(type.modifiers() + " " + type.majorVersion() + " " + type.sourceName() + " " + type.module().name());
    System.out.println(session.method(PROGRAM, "version").variables());
  }

  static void changes(Session session) throws Exception {
    VirtualMachine vm = session.vm;
    session.runTo(PROGRAM, "twice", 1);
    session.setLocal("twice", "number", vm.mirrorOf(20));
    ObjectReference self = session.frame("twice").thisObject();
    System.out.println(self.invokeMethod(session.thread, session.method(PROGRAM, "twice"), List.of(vm.mirrorOf(50)), 0));
    session.thread.popFrames(session.frame("twice"));
    session.show("dropped", 1);
    session.runTo(PROGRAM, "combine", 2);
    session.setLocal("combine", "wide", vm.mirrorOf(7L << 33));
    session.setLocal("combine", "half", vm.mirrorOf(100f));
    session.setLocal("combine", "text", vm.mirrorOf("other"));
    session.setLocal("steps", "first", vm.mirrorOf(-1));
    session.show("changed", 2);
    session.thread.popFrames(session.frame("combine"));
    System.out.println("monitors after dropping: " + session.thread.ownedMonitors().size());
    session.runTo(PROGRAM, "combine", 1);
    session.show("again", 1);
    session.thread.forceEarlyReturn(vm.mirrorOf(12345678901L));
    session.step(StepRequest.STEP_OUT);
    session.runTo(PROGRAM, "twice", 0);
    session.thread.forceEarlyReturn(vm.mirrorOf(1000));
    session.runTo(PROGRAM, "version", 0);
    session.redefine(PROGRAM);
    session.thread.popFrames(session.thread.frame(0));
    try {
      session.type(PROGRAM).invokeMethod(session.thread, session.method(PROGRAM, "fail"), List.of(vm.mirrorOf(0)), 0);
    } catch (InvocationException | IncompatibleThreadStateException e) {
      System.out.println(e.getClass());
    }
  }

  static void exceptions(Session session) throws Exception {
    ExceptionRequest request = session.requests.createExceptionRequest(null, true, true);
    request.addClassFilter(session.type(PROGRAM));
    session.enable(request);
    for (int left = 4; left > 0; left--) {
      ExceptionEvent event = session.await(ExceptionEvent.class);
      System.out.println(event.exception().type().name() + " for " + Session.text(event.catchLocation()));
      session.show("thrown", 2);
      if (left == 4) session.step(StepRequest.STEP_OVER);
    }
  }

  static void fields(Session session) throws Exception {
    ClassType type = session.type(PROGRAM);
    session.runTo(PROGRAM, "fields", 4);  // So that some of the instructions have run, and some have not.
    for (String name : List.of("count", "link", "total")) {
      session.enable(session.requests.createAccessWatchpointRequest(type.fieldByName(name)));
      session.enable(session.requests.createModificationWatchpointRequest(type.fieldByName(name)));
    }
    for (int left = 9; left > 0; left--) {
      WatchpointEvent event = session.await(WatchpointEvent.class);
      System.out.println(Session.text(event.location()) + " " + event.field().name() + " " + event.valueCurrent()
          + (event instanceof ModificationWatchpointEvent change ? " -> " + change.valueToBe() : "") + " in " + Session.text(event.object()));
    }
  }

  static void methods(Session session) throws Exception {
    MethodEntryRequest entries = session.requests.createMethodEntryRequest();
    MethodExitRequest exits = session.requests.createMethodExitRequest();
    entries.addClassFilter(session.type(PROGRAM));
    exits.addClassFilter(session.type(PROGRAM));
    session.enable(entries);
    session.enable(exits);
    for (int left = 12; left > 0; left--) {
      LocatableEvent event = session.await(LocatableEvent.class);
      System.out.println(Session.text(event.location()) + (event instanceof MethodExitEvent exit ? " gives " + exit.returnValue() : " entered")
          + " with " + session.thread.ownedMonitors().size() + " monitors");
    }
  }

  static void monitors(Session session) throws Exception {
    session.runTo(PROGRAM, "monitors", 3);
    ObjectReference lock = (ObjectReference) session.local("monitors", "lock");
    MonitorContendedEnterRequest entering = session.requests.createMonitorContendedEnterRequest();
    entering.addClassFilter(session.type(PROGRAM));
    entering.addCountFilter(1);
    session.enable(entering);
    ThreadReference owner = session.thread, rival = session.await(MonitorContendedEnterEvent.class).thread();
    System.out.println(rival.name() + " wants it: " + lock.equals(rival.currentContendedMonitor()));
    session.type(PROGRAM).setValue(session.type(PROGRAM).fieldByName("total"), session.vm.mirrorOf(1));
    session.runTo(PROGRAM, "monitors", 6);
    // The program has seen the rival blocked. Under load HotSpot may still call it running, so only Fermata is asked.
    if (!session.vm.name().contains("OpenJDK") && rival.status() != ThreadReference.THREAD_STATUS_MONITOR)
      throw new AssertionError("the rival's status is " + rival.status());
    System.out.println(lock.owningThread().name() + " x" + lock.entryCount() + ", " + owner.status() + " " + rival.ownedMonitors().size());
    for (MonitorInfo each : owner.ownedMonitorsAndFrames()) System.out.println(each.monitor().equals(lock) + " at " + each.stackDepth());
    MonitorWaitRequest waiting = session.requests.createMonitorWaitRequest();
    MonitorWaitedRequest waited = session.requests.createMonitorWaitedRequest();
    waiting.addThreadFilter(owner);
    waited.addThreadFilter(owner);
    session.enable(waiting);
    session.enable(waited);
    BreakpointRequest notifying = session.breakAt(PROGRAM, "notifyOwner", 0);
    System.out.println("waits for " + session.await(MonitorWaitEvent.class).timeout());
    session.await(BreakpointEvent.class);
    System.out.println(lock.owningThread().name() + ", awaited by " + lock.waitingThreads().stream().map(ThreadReference::name).toList()
        + ", which owns " + owner.ownedMonitors().size() + " and wants it: " + lock.equals(owner.currentContendedMonitor()));
    session.requests.deleteEventRequest(notifying);
    System.out.println("timed out: " + session.await(MonitorWaitedEvent.class).timedout());
  }

  static void heap(Session session) throws Exception {
    ClassType type = session.type(PROGRAM);
    session.runTo(PROGRAM, "heap", 4);
    System.out.println(type.instances(0).size() + " " + session.vm.instanceCounts(List.of(type))[0]);
    ObjectReference kept = (ObjectReference) type.getValue(type.fieldByName("kept"));
    System.out.println(kept.referringObjects(0).stream().map(each -> each.type().name()).sorted().toList());
    ClassUnloadRequest unloading = session.requests.createClassUnloadRequest();
    unloading.addClassFilter("*Unloaded");
    session.enable(unloading);
    // Some releases of the agent tell of unloading only along with another event.
    BreakpointRequest collecting = session.enable(session.requests.createBreakpointRequest(session.method(System.class, "gc").location()));
    Event event;
    do event = session.await(Event.class);
    while (event instanceof BreakpointEvent);
    System.out.println(((ClassUnloadEvent) event).className());
    session.requests.deleteEventRequest(collecting);
    type.setValue(type.fieldByName("total"), session.vm.mirrorOf(1));
  }

  static void threads(Session session) throws Exception {
    ThreadReference main = session.thread;
    for (ThreadGroupReference group = main.threadGroup(); group != null; group = group.parent())
      System.out.println(group.name() + " " + group.threads().contains(main) + " " + group.threadGroups().stream().anyMatch(main.threadGroup()::equals));
    System.out.println(session.vm.topLevelThreadGroups().get(0).name() + " " + session.vm.allModules().stream().anyMatch(module -> "java.base".equals(module.name())));
    main.interrupt();
    session.runTo(PROGRAM, "threads", 3);
    ClassType failure = session.type(IllegalStateException.class);
    main.stop(failure.newInstance(main, failure.concreteMethodByName("<init>", "()V"), List.of(), 0));
    session.runTo(PROGRAM, "threads", 5);
    System.out.println(Session.text(session.local("threads", "e")));
  }

  public static void main(String[] arguments) throws Exception {
    String scenario = arguments[0];
    System.out.println("== " + scenario);
    try (Session session = start(scenario.matches("changes|methods") ? "steps" : scenario)) {
      Sessions.class.getDeclaredMethod(scenario, Session.class).invoke(null, session);
    }
  }
}

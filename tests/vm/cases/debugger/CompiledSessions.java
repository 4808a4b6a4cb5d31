// A debugger arrives when the program has long been running compiled code.
// arguments: locals breakpoint drop watch exception redefine
// options: -Xbatch
// fermata: -XX:CompileThreshold=200 -XX:Tier4InvocationThreshold=200 -XX:+PreserveFramePointer -Xmn1m
// labels: slow
import com.sun.jdi.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.util.*;

public class CompiledSessions {
  static class Pair {
    int left;
    Object right;

    Pair(int left, Object right) {
      this.left = left;
      this.right = right;
    }
  }

  static class Version {
    static String name() {
      return "old";
    }
  }

  static class Program {
    static final int WARM = 50_000;
    static int sum, rare;
    static Object garbage;

    static int mix(int value, int divisor) {
      int quotient = value / divisor;
      return quotient ^ 5;
    }

    // Too large to inline. It waits on each call, so that no caller has a branch that it has never taken.
    static void pause(int round) throws Exception {
      switch (round - WARM) {
        case 0 -> Session.awaitDebugger();
        case -1, -3, -5, -7, -9, -11, -13, -15, -17, -19, -21, -23, -25, -27, -29, -31, -33, -35, -37, -39, -41, -43, -45, -47, -49, -51, -53, -55,
            -57, -59, -61, -63, -65, -67, -69, -71, -73, -75, -77, -79, -81, -83, -85, -87, -89, -91, -93, -95, -97, -99 -> rare++;
        default -> garbage = new byte[16];
      }
    }

    static String work(int round, long dead) throws Exception {
      double unused = dead * 0.5;
      Pair inner = new Pair(round, "text"), outer = new Pair(7, inner);
      Integer boxed = round + 1000;
      int divisor = 3;
      synchronized (outer) {
        pause(round);
      }
      try {
        sum = mix(inner.left + outer.left, round % 1000 == 2 ? 0 : divisor);
      } catch (ArithmeticException expected) {
        sum = -1;
      }
      return Version.name();
    }

    static String call(int round) throws Exception {
      return work(round, 2L * round);
    }

    public static void main(String[] arguments) throws Exception {
      for (int round = 0; round < WARM + 4; round++) {
        String version = call(round);
        if (round >= WARM) System.out.println(round + " " + sum + " " + version);
      }
      System.in.read();
    }
  }

  static final Class<?> PROGRAM = Program.class;

  static void locals(Session session) throws Exception {
    session.suspend("main");
    session.show("compiled", 4);
    ObjectReference inner = (ObjectReference) session.local("work", "inner"), outer = (ObjectReference) session.local("work", "outer");
    System.out.println("same object: " + inner.equals(outer.getValue(outer.referenceType().fieldByName("right"))));
    System.out.println("locked: " + session.thread.ownedMonitors().contains(outer));
    inner.setValue(inner.referenceType().fieldByName("left"), session.vm.mirrorOf(93));
    session.setLocal("work", "divisor", session.vm.mirrorOf(10));
    session.setLocal("work", "outer", inner);
    session.show("changed", 2);
    session.letGo();
    session.runTo(PROGRAM, "work", 12);
    session.show("later", 1);
  }

  static void stopInMix(Session session) throws Exception {
    BreakpointRequest request = session.breakAt(PROGRAM, "mix", 1);
    session.letGo();
    for (int left = 2; left > 0; left--) {
      session.await(BreakpointEvent.class);
      session.show("hit", 3);
    }
    session.requests.deleteEventRequest(request);
  }

  static void breakpoint(Session session) throws Exception {
    stopInMix(session);
    for (int depth : new int[] {3, 2, 2, 3, 3}) session.step(depth);
  }

  static void drop(Session session) throws Exception {
    BreakpointRequest request = session.breakAt(Session.class, "awaitDebugger", 2);
    session.letGo();
    session.await(BreakpointEvent.class);
    session.requests.deleteEventRequest(request);
    session.thread.popFrames(session.frame("work"));
    session.show("dropped", 2);
    session.runTo(PROGRAM, "work", 1);
    session.thread.forceEarlyReturn(session.vm.mirrorOf("forced"));
  }

  static void watch(Session session) throws Exception {
    session.enable(session.requests.createModificationWatchpointRequest(session.type(Pair.class).fieldByName("left")));
    session.letGo();
    for (int left = 3; left > 0; left--) {
      System.out.println(session.await(ModificationWatchpointEvent.class).valueToBe());
      session.show("stores", 2);
    }
  }

  static void exception(Session session) throws Exception {
    session.enable(session.requests.createExceptionRequest(session.type(ArithmeticException.class), true, false));
    session.letGo();
    System.out.println("for " + Session.text(session.await(ExceptionEvent.class).catchLocation()));
    session.show("thrown", 3);
  }

  static void redefine(Session session) throws Exception {
    session.redefine(Version.class);
    session.letGo();
  }

  public static void main(String[] arguments) throws Exception {
    System.out.println("== " + arguments[0]);
    try (Session session = new Session(CompiledSessions.class, PROGRAM)) {
      CompiledSessions.class.getDeclaredMethod(arguments[0], Session.class).invoke(null, session);
    }
  }
}

// Debugging virtual threads: across a yield, while they are unmounted, and with calls on one of them alone.
// since: 21
// labels: slow
import com.sun.jdi.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.util.*;
import java.util.concurrent.locks.LockSupport;

public class VirtualSessions {
  static class Program {
    static volatile boolean isOver;

    static int rest(int number) {
      Thread.yield();
      return number + 1;
    }

    static int square(int number) {
      return number * number;
    }

    static void work(String name) {
      int first = rest(1);
      int second = rest(first);
      int third = square(second);
      System.out.println(name + " " + first + " " + second + " " + third);
    }

    static void sleep(int depth, String text) {
      if (depth > 0) sleep(depth - 1, text + depth);
      while (!isOver) LockSupport.park();
    }

    public static void main(String[] arguments) throws Exception {
      Thread sleeper = Thread.ofVirtual().name("sleeper").start(() -> sleep(2, "z"));
      while (sleeper.getState() != Thread.State.WAITING) Thread.yield();
      Session.awaitDebugger();
      Thread.ofVirtual().name("worker").start(() -> work("w")).join();
      isOver = true;
      LockSupport.unpark(sleeper);
      sleeper.join();
      System.in.read();
    }
  }

  public static void main(String[] arguments) throws Exception {
    Class<?> program = Program.class;
    try (Session session = new Session(VirtualSessions.class, program)) {
      BreakpointRequest first = session.breakAt(program, "work", 0);
      session.letGo();
      ThreadReference worker = session.await(BreakpointEvent.class).thread();
      session.requests.deleteEventRequest(first);
      System.out.println(worker.name() + " " + worker.isVirtual() + " " + worker.isAtBreakpoint() + " " + worker.threadGroup().name());

      session.thread = session.threadNamed("main");
      ThreadReference sleeper = (ThreadReference) session.local("main", "sleeper");
      session.thread = sleeper;
      System.out.println(sleeper.status() + " " + sleeper.isSuspended());
      session.show("unmounted", 4);
      for (ThreadReference each : List.of(sleeper, worker))
        System.out.println(each.frames().stream().map(frame -> frame.location().method().name()).toList());

      session.thread = worker;
      for (int depth : new int[] {2, 1, 2, 3, 2, 1}) session.step(depth);
      session.setLocal("square", "number", session.vm.mirrorOf(9));
      System.out.println(session.type(program).invokeMethod(worker, session.method(program, "rest"), List.of(session.vm.mirrorOf(40)),
          ClassType.INVOKE_SINGLE_THREADED));
      worker.popFrames(worker.frame(0));
      session.show("dropped", 1);
      session.step(StepRequest.STEP_INTO);
      worker.forceEarlyReturn(session.vm.mirrorOf(-5));
    }
  }
}

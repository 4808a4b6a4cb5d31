// Virtual threads as a program sees them: parking, interrupts, stack traces, scoped values and pinning.
// since: 21
// options: --add-opens=java.base/java.lang=ALL-UNNAMED
// fermata:
// fermata: -XX:CompileThreshold=2 -Xbatch
import java.net.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.*;

public class VirtualThreads {
  static final Schedulers.Manual scheduler = new Schedulers.Manual();
  static final ScopedValue<String> USER = ScopedValue.newInstance();

  static void show(String label, Object value) {
    System.out.println(label + ": " + value);
  }

  static String names(StackTraceElement[] trace) {
    return Stream.of(trace).map(StackTraceElement::getMethodName).collect(Collectors.joining(" "));
  }

  static void parksAndMoves() throws Exception {
    ThreadLocal<String> local = new ThreadLocal<>();
    Thread thread = scheduler.start(() -> {
      Thread self = Thread.currentThread();
      local.set("mine");
      LockSupport.park();
      show("same thread", self == Thread.currentThread() && self.isVirtual());
      show("thread local", local.get());
      Thread.yield();
    });
    show("started", thread.getState());
    scheduler.step();
    show("parked", thread.getState() + " " + names(thread.getStackTrace()));
    LockSupport.unpark(thread);
    scheduler.step();
    show("yielded", thread.getState() + " " + names(thread.getStackTrace()));
    scheduler.step();
    show("ended", thread.getState() + " " + thread.getStackTrace().length);
  }

  static void interrupts() throws Exception {
    Thread thread = scheduler.start(() -> {
      try {
        Thread.sleep(1_000_000);
      } catch (InterruptedException expected) {
        show("interrupted in", names(expected.getStackTrace()));
        show("flag", Thread.currentThread().isInterrupted());
      }
    });
    scheduler.step();
    show("sleeping", thread.getState());
    thread.interrupt();
    scheduler.step();
  }

  static void traces() throws Exception {
    AtomicBoolean hasArrived = new AtomicBoolean(), mayGo = new AtomicBoolean();
    Thread thread = scheduler.start(() -> {
      Thread.yield();
      show("throwable", names(new Throwable().getStackTrace()));
      show("walker", StackWalker.getInstance().walk(frames -> frames.map(each -> each.getMethodName()).toList()));
      hasArrived.set(true);
      while (!mayGo.get()) Thread.onSpinWait();
    });
    scheduler.step();
    Thread carrier = Waits.start("carrier", scheduler.take()::run);
    Waits.until(hasArrived::get);
    show("mounted", names(thread.getStackTrace()).replaceFirst(".*?(?=lambda\\$traces)", ""));
    show("carrier", names(carrier.getStackTrace()));
    mayGo.set(true);
    Waits.join(thread, carrier);
  }

  static void overflow() {
    ScopedValue.where(USER, "deep").run(VirtualThreads::overflow);
  }

  static void scopedValues() throws Exception {
    for (String name : List.of("first", "second")) {
      scheduler.start(() -> ScopedValue.where(USER, name).run(() -> {
        String before = USER.get();
        Thread.yield();
        try {
          overflow();
        } catch (StackOverflowError expected) {
          show("scoped", before + " " + USER.get());
        }
      }));
    }
    // One carrier, which has a value of its own.
    Waits.join(Waits.start("carrier", () -> ScopedValue.where(USER, "carrier").run(() -> {
      while (scheduler.readyCount() > 0) {
        try {
          scheduler.take().run();
        } catch (InterruptedException unexpected) {
          throw new AssertionError(unexpected);
        }
        show("between", USER.get());
      }
    })));
  }

  static class Initializer {
    static {
      Thread.yield();
    }

    static void touch() {}
  }

  static void countTurns(String label, Waits.Task task) throws Exception {
    Thread thread = scheduler.start(task);
    int turns = 0;
    for (; thread.isAlive(); turns++) scheduler.step();
    show(label, turns + " turns");
  }

  static void pinning() throws Exception {
    countTurns("initializer", Initializer::touch);
    countTurns("stack walk", () -> StackWalker.getInstance().forEach(frame -> Thread.yield()));
    countTurns("reflection", () -> Thread.class.getMethod("yield").invoke(null));
    countTurns("monitor", () -> {
      synchronized (scheduler) {
        Thread.yield();
      }
    });
  }

  static int depth;

  static int descend(Supplier<Integer> self) {
    int level = ++depth;
    try {
      int below = self.get();
      Checks.check(below == level + 1, "a frame has lost its level");
    } catch (StackOverflowError expected) {
      // The deepest frames have no room to yield, and pass the error on.
    }
    if (level == depth - 300 || level % 1000 == 0) Thread.yield();
    return level;
  }

  static void deepStack() throws Exception {
    Thread thread = scheduler.start(() -> show("deep", new Supplier<Integer>() {
      public Integer get() {
        return descend(this);
      }
    }.get()));
    while (thread.isAlive()) scheduler.step();
  }

  static void defaultScheduler() throws Exception {
    try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor();
        ServerSocket server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
      executor.submit(() -> {
        try (Socket socket = server.accept()) {
          socket.getOutputStream().write(socket.getInputStream().read() + 1);
        }
        return null;
      });
      show("echo", executor.submit(() -> {
        try (Socket socket = new Socket(server.getInetAddress(), server.getLocalPort())) {
          socket.getOutputStream().write(41);
          return socket.getInputStream().read();
        }
      }).get());
      List<Callable<Integer>> sleepers = IntStream.range(0, 2000).<Callable<Integer>>mapToObj(number -> () -> {
        Thread.sleep(1);
        return number;
      }).toList();
      show("sum", executor.invokeAll(sleepers).stream().mapToInt(Future::resultNow).sum());
    }
  }

  public static void main(String[] arguments) throws Exception {
    parksAndMoves();
    interrupts();
    traces();
    scopedValues();
    pinning();
    deepStack();
    defaultScheduler();
  }
}

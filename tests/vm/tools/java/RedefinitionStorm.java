import java.lang.instrument.ClassDefinition;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** Redefines a class again and again, while threads translate, link, compile, run and reflect on it. */
public class RedefinitionStorm {
  static class Subject {
    interface Member {}

    /** Each call must see one definition from its start to its end. */
    static void run(int depth) throws IllegalStateException {
      String before = "v-000";
      List<Object> list = new ArrayList<>();
      for (int i = 0; i < 50; i++) list.add(new int[i]);
      if (depth > 0) run(depth - 1);
      try {
        throw new IllegalStateException("v-000" + list.size());
      } catch (IllegalStateException caught) {
        Checks.check(caught.getMessage().equals(before + 50), "two definitions were mixed");
      }
    }
  }

  static final AtomicLong calls = new AtomicLong();

  public static void main(String[] arguments) throws Exception {
    Checks.checkVm();
    for (int i = 0; i < 3; i++) {
      Waits.start("caller", () -> {
        for (;; calls.incrementAndGet()) {
          Subject.run(3);
          Checks.check(Subject.class.getDeclaredClasses().length == 1, "a member was lost");
          Checks.check(Subject.class.getDeclaredMethod("run", int.class).getExceptionTypes()[0] == IllegalStateException.class, "wrong pool");
        }
      });
    }
    byte[] original = ClassFiles.read("RedefinitionStorm$Subject");
    for (int version = 100; version < 300; version++) {
      byte[] bytes = Rewriting.shifted(ClassFiles.replace(original, "v-000", "v-" + version), version % 17);
      Agent.instrumentation.redefineClasses(new ClassDefinition(Subject.class, bytes));
      // Some versions last long enough to be compiled.
      for (long goal = calls.get() + (version % 20 == 0 ? 3000 : version % 3); calls.get() < goal; ) Thread.yield();
    }
    System.out.println("consistent");
  }
}

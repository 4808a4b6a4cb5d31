// A profiler may ask about a method whose class has been unloaded, or is being unloaded.
// options: -agentlib:Jvmti
// fermata:
// fermata: -XX:-ExplicitGCInvokesConcurrent
import java.util.*;
import java.util.concurrent.atomic.AtomicLongArray;

public class UnloadedMethodId {
  public static class Plugin {
    public static void work0000() {}
  }

  static final byte[] PLUGIN = ClassFiles.read("UnloadedMethodId$Plugin");

  static String nameFor(int number) {
    return String.format("work%04d", number);
  }

  static Class<?> load(int number) {
    return new Classes().define(ClassFiles.replace(PLUGIN, "work0000", nameFor(number)));
  }

  static long idIn(Class<?> plugin) {
    return Jvmti.idOf(plugin.getDeclaredMethods()[0]);
  }

  static void afterUnloading() {
    long[] ids = new long[300];
    for (int i = 0; i < ids.length; i++) ids[i] = idIn(load(i));
    System.out.println("loaded: " + Arrays.toString(Jvmti.errorsFor(idIn(load(0)))));
    for (long id : ids) {
      while (Jvmti.nameOf(id) != null) System.gc();
    }
    // New methods take the place of the old ones.
    List<Class<?>> kept = new ArrayList<>();
    Set<Long> distinct = new HashSet<>();
    for (int i = 0; i < ids.length; i++) {
      kept.add(load(i));
      distinct.add(idIn(kept.get(i)));
      distinct.add(ids[i]);
    }
    Set<String> answers = new TreeSet<>();
    for (long id : ids) answers.add(Arrays.toString(Jvmti.errorsFor(id)));
    System.out.println("unloaded: " + answers + ", distinct ids: " + distinct.size() + " for " + kept.size());
    System.out.println("null: " + Arrays.toString(Jvmti.errorsFor(0)));
  }

  static volatile boolean isOver;

  static void whileUnloading() throws Exception {
    AtomicLongArray ids = new AtomicLongArray(400);
    Thread profiler = Waits.start("profiler", () -> {
      while (!isOver) {
        for (int i = 0; i < ids.length(); i++) {
          String name = Jvmti.nameOf(ids.get(i));
          if (name != null && !name.equals(nameFor(i))) throw new AssertionError(name + " for " + i);
        }
      }
    });
    for (int i = 0; i < ids.length(); i++) {
      ids.set(i, idIn(load(i)));
      if (i % 20 == 0) System.gc();
    }
    isOver = true;
    profiler.join();
    System.out.println("never another method");
  }

  public static void main(String[] arguments) throws Exception {
    afterUnloading();
    whileUnloading();
  }
}

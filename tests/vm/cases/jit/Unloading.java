// Compiled code that has inlined a class does not keep it loaded.
// fermata: -Xbatch -XX:ReservedCodeCacheSize=200k
// fermata: -Xbatch -XX:+MarkALot
import java.lang.invoke.MethodHandles;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntSupplier;

public class Unloading {
  public static class Plugin implements IntSupplier {
    static final int[] STATE = {0};

    @Override public int getAsInt() { return ++STATE[0]; }

    public static void work() {
      StringBuilder text = new StringBuilder();
      for (int i = 0; i < 6000; i++) text.append(i).append(" and ").append(i * 3L).append('!').reverse().setLength(0);
    }
  }

  static int callOften(IntSupplier supplier) {
    int last = 0;
    for (int i = 0; i < 10_000; i++) last = supplier.getAsInt();
    return last;
  }

  static WeakReference<Class<?>> useCopy(byte[] bytes) throws ReflectiveOperationException {
    Class<?> copy = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
    if (callOften((IntSupplier) copy.getConstructor().newInstance()) != 10_000) throw new AssertionError("it used another copy's state");
    copy.getMethod("work").invoke(null);
    return new WeakReference<>(copy);
  }

  public static void main(String[] args) throws Exception {
    byte[] bytes = Unloading.class.getResourceAsStream("Unloading$Plugin.class").readAllBytes();
    List<WeakReference<Class<?>>> copies = new ArrayList<>();
    for (int i = 0; i < 200; i++) {
      copies.add(useCopy(bytes));
      if (i % 20 == 0) System.gc();
    }
    System.gc();
    System.out.println(copies.stream().filter(copy -> copy.get() != null).count() + " copies are left");
  }
}

// Running out of stack and of heap releases monitors and leaves the VM usable.
// options: -Xmx24m
// fermata:
// fermata: -Xmn1m -Xss256k -XX:+SafepointALot
import java.lang.invoke.*;
import java.util.*;

public class Exhaustion {
  static final Object lock = new Object();

  static int locked() {
    synchronized (lock) {
      return locked() + 1;
    }
  }

  public static Object reflective() throws Throwable {
    try {
      return Exhaustion.class.getMethod("reflective").invoke(null);
    } catch (java.lang.reflect.InvocationTargetException wrapped) {
      throw wrapped.getCause();
    }
  }

  static Object throughHandle(MethodHandle self) throws Throwable {
    return self.invokeExact(self);
  }

  static Object fill(int length) {
    Object[] chain = null;
    synchronized (lock) {
      while (true) chain = new Object[] {chain, new byte[length]};
    }
  }

  static void all() throws Exception {
    Report.kind("locked", Exhaustion::locked);
    Report.kind("reflective", Exhaustion::reflective);
    Report.kind("handle", () -> throughHandle(MethodHandles.lookup().findStatic(
        Exhaustion.class, "throughHandle", MethodType.methodType(Object.class, MethodHandle.class))));
    for (int length : new int[] {0, 3000, 1 << 20}) Report.value("fill " + length, () -> fill(length));
    Report.value("huge", () -> new long[1 << 30]);
    Report.value("beyond the limit", () -> new byte[Integer.MAX_VALUE]);
    System.out.println(Thread.holdsLock(lock) + " " + new byte[12 << 20].length);
  }

  public static void main(String[] arguments) throws Exception {
    all();
    Waits.start("other", Exhaustion::all).join();
  }
}

// Native methods that agents have renamed and wrapped, registered and found by name. The prefixes are a_ and
// b_ of one agent, and then c_ of another.
// options: -agentlib:RegisterPrefixed -Xlog:disable
// fermata: -Xint
// fermata: -Xcomp
public class RegisterPrefixed {
  static final String[] NAMES = {"once", "thrice", "skipping", "backwards", "twice", "a_unwrapped", "both", "halfway", "plain"};

  static native void register(Class<?> holder, String name, boolean hasFunction);
  static native void unregister(Class<?> holder);
  static native void dropLastPrefix();

  static void callAll(String when) {
    for (String name : NAMES) Report.value(when + ", " + name, () -> Wrapped.class.getDeclaredMethod(name).invoke(null));
  }

  static void registerAll(Class<?> holder, boolean hasFunction) {
    for (String name : NAMES) Report.effect("register " + name, () -> register(holder, name, hasFunction));
  }

  public static void main(String[] arguments) {
    callAll("by name");
    registerAll(Wrapped.class, true);
    callAll("registered");
    registerAll(Wrapped.class, false);
    callAll("registered as null");
    registerAll(WrappedHeir.class, true);
    callAll("registered through a subclass");
    unregister(Wrapped.class);
    callAll("unregistered");
    Report.kind("without a wrapper", () -> { register(Wrapped.class, "unwrapped", true); return "registered"; });

    dropLastPrefix();
    unregister(Wrapped.class);
    callAll("without c_");
    registerAll(Wrapped.class, true);

    register(Runtime.class, "availableProcessors", true);
    System.out.println("a method of the JDK: " + Runtime.getRuntime().availableProcessors());
  }
}

class Wrapped {
  static native int a_once();
  static int once() { return a_once(); }

  static native int c_b_a_thrice();
  static int b_a_thrice() { return c_b_a_thrice(); }
  static int a_thrice() { return b_a_thrice(); }
  static int thrice() { return a_thrice(); }

  static native int c_a_skipping();
  static int a_skipping() { return c_a_skipping(); }
  static int skipping() { return a_skipping(); }

  static native int a_b_backwards();
  static int b_backwards() { return a_b_backwards(); }
  static int backwards() { return b_backwards(); }

  static native int a_a_twice();
  static int a_twice() { return a_a_twice(); }
  static int twice() { return a_twice(); }

  static native int a_unwrapped();

  static native int a_both();
  static int both() { return a_both(); }

  static native int c_b_a_halfway();
  static int b_a_halfway() { return c_b_a_halfway(); }
  static int halfway() { return b_a_halfway(); }

  static int plain() { return 0; }
}

class WrappedHeir extends Wrapped {}

// JVMTI for tests that are written in Java. Needs -agentlib:Jvmti. An int result is an error code.
import java.lang.reflect.Executable;

final class Jvmti {
  static native int redefine(Class<?> type, byte[] bytes);

  static native int retransform(Class<?> type);

  static void replace(Class<?> type, byte[] bytes) {
    int error = redefine(type, bytes);
    if (error != 0) throw new AssertionError("error " + error + " in redefining " + type);
  }

  static native Class<?> defineInBootLoader(byte[] bytes);

  static native long idOf(Executable method);

  // Depth 1 is the caller.
  static native long methodAt(int depth);

  static native long locationAt(int depth);

  // Null if the id is invalid.
  static native String nameOf(long method);

  // What each function that takes a method answers.
  static native int[] errorsFor(long method);

  static native boolean isObsolete(long method);

  static native byte[] bytecodesOf(long method);

  static native int setBreakpoint(long method, long location);

  static native int clearBreakpoint(long method, long location);

  // How many this thread has hit since it last asked.
  static native int takeHits();

  static native long allocatedByMalloc();
}

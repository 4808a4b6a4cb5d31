// Gets HotSpot's verdict on one class file, in a class loader of its own.
import java.lang.invoke.MethodHandles;
import java.util.HashSet;
import java.util.Set;

final class FreshLoader extends ClassLoader {
  private final Set<String> requested = new HashSet<>();

  FreshLoader(ClassLoader parent) {
    super(parent);
  }

  Class<?> define(byte[] bytes) {
    return defineClass(null, bytes, 0, bytes.length);
  }

  Verdict judge(byte[] bytes) {
    String phase = "define";
    try {
      Class<?> defined = define(bytes);
      phase = "verify";
      link(defined);
      return new Verdict(phase, Verdict.OK, requested, "");
    } catch (LinkageError | SecurityException error) {
      return new Verdict(phase, error.getClass().getSimpleName(), requested, String.valueOf(error.getMessage()));
    }
  }

  /** Looking a member up links its class, without initializing it or loading anything else. */
  static void link(Class<?> type) {
    try {
      MethodHandles.privateLookupIn(type, MethodHandles.lookup()).findStaticGetter(type, "no such field", int.class);
    } catch (NoSuchFieldException linked) {
      return;
    } catch (IllegalAccessException failure) {
      throw (LinkageError) failure.getCause();
    }
  }

  @Override
  protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
    requested.add(name.replace('.', '/'));
    return super.loadClass(name, resolve);
  }
}

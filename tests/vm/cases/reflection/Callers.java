// Who is on the stack, as StackWalker, caller-sensitive methods and the security manager see it.
// options: -Djava.security.manager=allow
// fermata:
// fermata: -XX:CollectEvery=100
import java.lang.StackWalker.Option;
import java.lang.invoke.*;
import java.security.*;
import java.util.*;

@SuppressWarnings("removal")
public class Callers {
  public static Object walk(int depth, Set<Option> options) {
    if (depth > 0) return walk(depth - 1, options);
    return StackWalker.getInstance(options).walk(frames -> frames.skip(98)
        .map(frame -> frame + " " + frame.getByteCodeIndex()).toList());
  }

  public static Object caller() {
    return StackWalker.getInstance(Option.RETAIN_CLASS_REFERENCE).getCallerClass();
  }

  public static class Untrusted implements PrivilegedAction<Object> {
    public Object run() {
      return System.getProperty("user.home") != null;
    }
  }

  static void permissions() throws Exception {
    PrivilegedAction<?> untrusted = (PrivilegedAction<?>) new Classes().define(ClassFiles.read("Callers$Untrusted"))
        .getConstructor().newInstance();
    ProtectionDomain own = Callers.class.getProtectionDomain();
    Policy.setPolicy(new Policy() {
      @Override
      public boolean implies(ProtectionDomain domain, Permission permission) {
        return domain == own;
      }
    });
    System.setSecurityManager(new SecurityManager() {
      @Override
      public void checkExit(int status) {
        throw new SecurityException(Arrays.toString(getClassContext()));
      }
    });
    AccessControlContext nothing = new AccessControlContext(new ProtectionDomain[] {new ProtectionDomain(null, null)});
    Report.value("trusted", new Untrusted()::run);
    Report.value("untrusted", untrusted::run);
    Report.value("limited", () -> AccessController.doPrivileged(new Untrusted(), nothing));
    Report.value("regained", () -> AccessController.doPrivileged(
        (PrivilegedAction<Object>) () -> AccessController.doPrivileged(new Untrusted()), nothing));
    Thread heir = AccessController.doPrivileged(
        (PrivilegedAction<Thread>) () -> new Thread(() -> Report.value("inherited", new Untrusted()::run)), nothing);
    heir.start();
    heir.join();
    Report.kind("exit", () -> { System.exit(3); return null; });
  }

  public static void main(String[] arguments) throws Throwable {
    for (Set<Option> options : List.of(Set.<Option>of(), Set.of(Option.SHOW_REFLECT_FRAMES))) {
      Report.value("walk", () -> Callers.class.getMethod("walk", int.class, Set.class).invoke(null, 100, options));
    }
    Report.value("caller through reflection", () -> Callers.class.getMethod("caller").invoke(null));
    Report.value("caller through a handle",
        () -> MethodHandles.lookup().findStatic(Callers.class, "caller", MethodType.methodType(Object.class)).invoke());
    Report.value("sensitive", () -> MethodHandles.class.getMethod("lookup").invoke(null));
    permissions();
  }
}

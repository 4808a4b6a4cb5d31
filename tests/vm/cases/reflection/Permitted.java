// Who is on the stack, as the security manager sees it.
// until: 21
// options: -Djava.security.manager=allow
// fermata:
// fermata: -XX:CollectEvery=100
import java.security.*;
import java.util.*;

@SuppressWarnings("removal")
public class Permitted {
  public static class Untrusted implements PrivilegedAction<Object> {
    public Object run() {
      return System.getProperty("user.home") != null;
    }
  }

  public static void main(String[] arguments) throws Exception {
    PrivilegedAction<?> untrusted = (PrivilegedAction<?>) new Classes().define(ClassFiles.read("Permitted$Untrusted"))
        .getConstructor().newInstance();
    ProtectionDomain own = Permitted.class.getProtectionDomain();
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
}

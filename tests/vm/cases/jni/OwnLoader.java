// Runs Functions in a loader of its own, so that it matters which loader JNI picks.
import java.net.URL;
import java.net.URLClassLoader;

public class OwnLoader {
  public static void main(String[] arguments) throws Exception {
    URL classes = OwnLoader.class.getProtectionDomain().getCodeSource().getLocation();
    Class<?> functions = new URLClassLoader(new URL[] {classes}, null).loadClass("Functions");
    functions.getMethod("main", String[].class).invoke(null, (Object) arguments);
  }
}

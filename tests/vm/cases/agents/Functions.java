// JVMTI's functions in each phase, with bad arguments, and for every kind of class and method.
// options: -agentlib:Functions -Xshare:off -Dgiven=1 --add-opens=java.base/java.lang=ALL-UNNAMED
import java.lang.reflect.Array;
import java.util.List;
import java.util.jar.JarOutputStream;
import java.io.FileOutputStream;

public class Functions {
  interface Shape {
    int SIDES = "four".length();
  }

  abstract static class Base<T> implements Shape {
    protected volatile List<T> inherited;

    abstract long absent(long a, T b);

    static native void foreign(int a);

    synchronized double present(double a, int... b) {
      return a;
    }
  }

  abstract static class Derived extends Base<String> {}

  static class Unprepared {
    int unrelated;
  }

  static class Erroneous {
    static int zero, failure = 1 / zero;
  }

  static native void describe(Class<?> type);

  static native void misuse(Class<?> derived, Class<?> other, ClassLoader loader);

  public static void main(String[] arguments) throws Exception {
    new JarOutputStream(new FileOutputStream("empty.jar"), new java.util.jar.Manifest()).close();
    Report.kind("initializing", Erroneous::new);
    Class.forName("Functions$Derived");
    Runnable lambda = () -> {};
    for (Class<?> type : List.of(Shape.class, Base.class, Unprepared.class, Erroneous.class, int.class, void.class,
        int[][].class, Unprepared[].class, Array.newInstance(lambda.getClass(), 0).getClass())) {
      describe(type);
    }
    misuse(Derived.class, Erroneous.class, Functions.class.getClassLoader());
    System.out.println(System.getProperty("given") + " " + System.getProperty("absent"));
  }
}

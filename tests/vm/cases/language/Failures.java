// The exceptions that bytecodes throw, their traces, and the order and failures of initialization.
// fermata:
// fermata: -XX:CollectEvery=7
import java.util.*;

public class Failures {
  static int[][] grid = new int[2][];
  Failures next;

  static int note(String text) {
    System.out.println("  " + text);
    return 0;
  }

  interface Plain { int unused = note("Plain"); }
  interface WithBody { int unused = note("WithBody"); default void body() {} }
  static class Base { static int inherited = note("Base"); }
  static class Derived extends Base implements Plain, WithBody { static final int CONSTANT = 1; static int own = note("Derived"); }
  static class Broken { static int value = 1 / note("Broken"); }
  static class BrokenChild extends Broken {}
  static class Chicken { static int value = Egg.value + 1; }
  static class Egg { static int value = Chicken.value + 10; }
  sealed interface Shape permits Circle {}
  record Circle(double radius, String... tags) implements Shape {}

  @SuppressWarnings("finally")
  static int overridden() {
    try {
      throw new IllegalStateException();
    } finally {
      return 2;
    }
  }

  public static void main(String[] arguments) {
    Object text = "text";
    Report.value("index", () -> grid[2]);
    Report.value("element", () -> grid[1][0]++);
    Report.value("field", () -> new Failures().next.next);
    Report.value("call", () -> new HashMap<String, String>().get("").length());
    Report.value("cast", () -> (Failures[]) text);
    Report.value("store", () -> ((Object[]) new Integer[1])[0] = text);
    Report.value("size", () -> new int[0][-3]);
    Report.value("division", () -> 1L % arguments.length);
    Report.effect("copy", () -> System.arraycopy(new Object[] {1, text}, 0, new Integer[2], 0, 2));
    Report.effect("copy range", () -> System.arraycopy(new byte[4], 2, new byte[4], 0, 3));
    Report.value("clone", () -> new Failures().clone());
    Report.value("finally", Failures::overridden);
    Report.value("constant", () -> Derived.CONSTANT + new Derived[1].length);
    Report.value("inherited", () -> Derived.inherited);
    Report.value("own", () -> Derived.own);
    Report.value("broken", () -> new BrokenChild());
    Report.value("broken again", () -> Broken.value);
    Report.kind("broken child", () -> new BrokenChild());
    Report.value("cycle", () -> Chicken.value + " " + Egg.value);
    Report.value("record", () -> new Circle(-0.0, (String[]) null) + " " + new Circle(1).equals(new Circle(1)));
    try {
      List.of(1).forEach(one -> grid[one].clone());
    } catch (NullPointerException thrown) {
      thrown.printStackTrace(System.out);
    }
  }
}

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** The memory of one trial of any test. It starts as all zeros. */
final class Trial {
  static final VarHandle X = handle("x"), Y = handle("y");

  static final class Frozen {
    final int value;
    final int[] contents;

    Frozen(int value) {
      this.value = value;
      contents = new int[] {value};
    }
  }

  static final class Box {
    int value = 1;
  }

  int x;
  volatile int volatileX;
  volatile long volatileLong;
  volatile double volatileDouble;
  Frozen frozen;
  volatile Box box;
  volatile Box otherBox;
  volatile int volatileY;
  int y;
  // What the actors saw.
  int a, b, c, d;

  private static VarHandle handle(String name) {
    try {
      return MethodHandles.lookup().findVarHandle(Trial.class, name, int.class);
    } catch (ReflectiveOperationException failure) {
      throw new AssertionError(failure);
    }
  }
}

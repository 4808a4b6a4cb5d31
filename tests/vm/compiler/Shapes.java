import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.function.IntBinaryOperator;

/**
 * Methods whose optimized graphs the script beside this file inspects. A line "// has: REGEX" or "// lacks: REGEX"
 * applies to the next method. Each line of a graph starts with "loop " if it is in one.
 */
public class Shapes {
  interface Figure { int area(); }
  record Square(int side) implements Figure { public int area() { return side * side; } }
  record Line(int length) implements Figure { public int area() { return 0; } }
  record Dot() implements Figure { public int area() { return 1; } }
  static class Plain { int get() { return 7; } }

  static final IntBinaryOperator ADD = (a, b) -> a + b;
  static final VarHandle FIELD = handle();
  static final int[] NUMBERS = new int[100];

  int field;
  volatile int flag;
  Object reference;

  static VarHandle handle() {
    try {
      return MethodHandles.lookup().findVarHandle(Shapes.class, "field", int.class);
    } catch (ReflectiveOperationException e) {
      throw new AssertionError(e);
    }
  }

  // lacks: ^loop .*guard
  // has: ^loop .*load.i32 I #16
  // has: minimum
  // has: ^loop .*poll
  static int testCountedLoop(int[] values, int end) {
    int sum = 0;
    for (int i = 0; i < end; i++) sum += values[i];
    return sum;
  }

  // has: ^loop .*guard below
  // has: ^loop .*poll
  static int testUnknownIndices(int[] values) {
    int at = 1;
    while (at != 0) at = values[at];
    return at;
  }

  // has: call
  static int testEarlyReturn(Figure figure, int x) {
    if (x % 2 == 0) return x;
    return figure.area();
  }

  // lacks: poll
  static int testShortLoop(int x) {
    for (int i = 0; i < 8; i++) x = x * 31 + i;
    return x;
  }

  // lacks: ^loop .*(load|multiply)
  // has: multiply
  int testInvariants(int end) {
    int sum = 0;
    for (int i = 0; i < end; i++) sum += field * field ^ i;
    return sum;
  }

  // has: ^loop .*load.i32 I #[0-9]+ sequential
  void testVolatileLoad() {
    while (flag == 1) {}
  }

  // has: store I #[0-9]+ sequential
  void testVolatileStore() { flag = 2; }

  // has: ^loop .*load.i32 I acquire
  // has: store I release
  // lacks: call|sequential
  void testAcquireAndRelease() {
    while ((int) FIELD.getAcquire(this) == 1) {}
    FIELD.setRelease(this, 2);
  }

  // has: compare_exchange
  // lacks: call
  boolean testCompareAndSet() { return FIELD.compareAndSet(this, 2, 2); }

  // has: return 5
  // lacks: load
  int testStoreThenLoad() {
    field = 5;
    return field;
  }

  // has: add.i32
  // lacks: call
  static int testLambda(int x) { return ADD.applyAsInt(x, 3); }

  // has: return 100
  static int testConstantArray() { return NUMBERS.length; }

  // has: return 7
  // lacks: exactly
  static int testHierarchy(Plain plain) { return plain.get(); }

  // has: exactly Shapes.Square
  // has: exactly Shapes.Line
  // lacks: call
  static int testTwoReceivers(Figure figure) { return figure.area(); }

  // has: call_virtual
  static int testThreeReceivers(Figure figure) { return figure.area(); }

  // lacks: divide
  static long testDivision(long x) { return x / 10; }

  // has: fence publication
  static Square testFinalField(int side) { return new Square(side); }

  // lacks: fence
  // has: store L #[0-9]+ without barrier
  static Shapes testFreshObject(Object value) {
    Shapes made = new Shapes();
    made.reference = value;
    return made;
  }

  // has: store L
  // lacks: without barrier
  void testOldObject(Object value) { reference = value; }

  // has: trap
  // lacks: call
  static void testNeverRun(int x) {
    if (x < 0) System.out.println("negative");
  }

  // lacks: Invokers|LambdaForm|invokeBasic
  static String testConcatenation(String text) { return text + "!"; }

  public static void main(String[] args) {
    Shapes shapes = new Shapes();
    Figure[] figures = {new Square(2), new Line(3), new Dot()};
    for (int i = 0; i < 3000; i++) {
      testCountedLoop(NUMBERS, 3);
      testUnknownIndices(NUMBERS);
      testEarlyReturn(figures[i % 3], i);
      testShortLoop(i);
      shapes.testInvariants(3);
      shapes.testVolatileLoad();
      shapes.testVolatileStore();
      shapes.testAcquireAndRelease();
      shapes.testCompareAndSet();
      shapes.testStoreThenLoad();
      testLambda(i);
      testConstantArray();
      testHierarchy(new Plain());
      testTwoReceivers(figures[i % 2]);
      testThreeReceivers(figures[i % 3]);
      testDivision(i);
      testFreshObject(shapes).testOldObject(shapes);
      testFinalField(3);
      testNeverRun(i);
      testConcatenation("text");
    }
    System.out.println(System.getProperty("java.vm.name") + " " + ProcessHandle.current().pid());
  }
}

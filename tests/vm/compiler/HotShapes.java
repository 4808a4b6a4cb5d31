import java.nio.ByteBuffer;
import java.security.AccessController;
import java.security.PrivilegedAction;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** Like Shapes, for the second tier. */
public class HotShapes {
  interface Figure { int area(); }
  record Square(int side) implements Figure { public int area() { return side * side; } }
  record Line(int length) implements Figure { public int area() { return 0; } }
  record Dot() implements Figure { public int area() { return 1; } }
  record Pair(Square first, long second) {}

  static class Tally {
    int count;

    synchronized void add(int amount) { count += amount; }
  }

  static final RuntimeException FAILURE = new RuntimeException();
  static Object escaped;

  // lacks: count|branch|multiply
  static int testUntakenBranch(int x) { return x < 0 ? x * x : x + 1; }

  // lacks: new_object
  static long testRemovedObject(int x) {
    Pair pair = new Pair(new Square(x), x);
    if (x < 0) escaped = pair;
    return pair.first().area() + pair.second();
  }

  // has: new_object
  static int testEscapingObject(int x) {
    Square square = new Square(x);
    if (x % 2 == 0) escaped = square;
    return square.area();
  }

  // lacks: new_object
  static int testMergedObjects(int x) { return (x % 2 == 0 ? new Square(x) : new Square(3)).area(); }

  // lacks: new_object|lock
  static int testRemovedLock(int x) {
    Tally tally = new Tally();
    for (int i = 0; i < x % 4; i++) tally.add(i);
    return tally.count;
  }

  // lacks: new_object
  static int testRemovedBox(int x) {
    Integer box = x;
    return box + 1;
  }

  static long widen(Object number, int isLong) { return isLong != 0 ? (Long) number : (Integer) number; }

  // The profile is of both calls, so each box meets a cast that is certain to fail.
  // lacks: call
  static long testMiscastBox(int x) { return widen(x, x >>> 31) + widen((long) x, ~x >>> 31); }

  // lacks: new_object|call
  static int testRemovedLambda(int x) {
    IntUnaryOperator add = y -> x + y;
    return add.applyAsInt(2);
  }

  // lacks: call
  @SuppressWarnings("removal")
  static int testPrivileged(int x) { return AccessController.doPrivileged((PrivilegedAction<Boolean>) () -> x > 0) ? 1 : 0; }

  static int attempt(int x) {
    if (x % 2 == 0) throw FAILURE;
    return x;
  }

  // lacks: throw|trap
  static int testCaught(int x) {
    try {
      return attempt(x);
    } catch (RuntimeException e) {
      return -1;
    }
  }

  // lacks: guard|throw|trap|call|new_object
  static int testFailedCheck(int[] values, int index) {
    try {
      return values[index] / index;
    } catch (NullPointerException | ArrayIndexOutOfBoundsException | ArithmeticException e) {
      return -1;
    }
  }

  // has: exactly HotShapes.Square
  // lacks: exactly HotShapes.Dot
  // has: call_virtual
  static int testCommonReceiver(Figure figure) { return figure.area(); }

  // has: guard exactly HotShapes.Square
  static int testCast(Object object) { return object instanceof Figure ? 1 : 0; }

  // has: vector_loop 32 lanes
  // has: ^loop .*poll
  static void testVectors(byte[] to, byte[] from, int shift) {
    for (int i = 0; i < to.length - shift; i++) to[i] ^= from[i + shift];
  }

  // has: vector_loop.i64 4 lanes
  static long testSum(int[] values) {
    long sum = 0;
    for (int value : values) sum += value;
    return sum;
  }

  // lacks: vector_loop
  static float testOrderedSum(float[] values) {
    float sum = 0;
    for (float value : values) sum += value;
    return sum;
  }

  // has: select
  static int testSelect(int x) {
    for (int i = 0; i < 4; i++) x = (x & 1) == 0 ? x >> 1 : x ^ 0x5a5b;
    return x;
  }

  // has: call_function
  static void testCopy(char[] from, char[] to, int count) { System.arraycopy(from, 0, to, 1, count); }

  // The position is the counter, so the loop runs in strips.
  // has: ^loop .*minimum
  static void testBufferLoop(ByteBuffer buffer, int x) {
    while (buffer.hasRemaining()) buffer.putInt(x);
  }

  // lacks: new_object.*StringBuilder|call |call_virtual
  // has: call_function
  static String testBuilderChain(String name, int x) { return new StringBuilder("id ").append(name).append('-').append(x).toString(); }

  // lacks: call
  static int testReflectedLength(Object array) { return java.lang.reflect.Array.getLength(array); }

  public static void main(String[] args) {
    List<Figure> figures = List.of(new Square(2), new Line(3), new Dot());
    ByteBuffer buffer = ByteBuffer.allocateDirect(256);
    for (int i = 0; i < 12_000; i++) {
      testUntakenBranch(i);
      testRemovedObject(i);
      testEscapingObject(i);
      testMergedObjects(i);
      testRemovedLock(i);
      testRemovedBox(i);
      testMiscastBox(i);
      testRemovedLambda(i);
      testPrivileged(i);
      testCaught(i);
      testFailedCheck(i % 5 == 0 ? null : new int[3], i % 4);
      testCommonReceiver(figures.get(i % 20 < 3 ? i % 20 : 0));
      testCast(figures.get(0));
      testVectors(new byte[64], new byte[64], i % 2);
      testSum(new int[64]);
      testOrderedSum(new float[64]);
      testSelect(i);
      testBufferLoop(buffer.clear(), i);
      testBuilderChain("name", i);
      testReflectedLength(i % 2 == 0 ? new int[1] : args);
      testCopy(new char[8], new char[8], i % 8);
    }
    System.out.println(System.getProperty("java.vm.name") + " " + ProcessHandle.current().pid());
  }
}

// Objects move while frames, handles and tables refer to them. Under -XX:+VerifyHeap a reference that a
// collection has missed ends the process.
import static fermata.CollectorControl.*;

import java.lang.ref.WeakReference;
import java.util.concurrent.Semaphore;
import jdk.internal.misc.Unsafe;

public class Moving {
  static final class Node {
    final int number;
    Node next;
    long a, b, c, d, e, f;

    Node(int number) { this.number = number; }
  }

  static final int COUNT = 250_000, STRIDE = 10;
  static Node[] table;

  // The reference as it is stored. It changes when its object moves.
  static long placeOf(Object object) {
    Object[] holder = {object};
    Unsafe unsafe = Unsafe.getUnsafe();
    long offset = sun.misc.Unsafe.ARRAY_OBJECT_BASE_OFFSET;
    return Unsafe.ARRAY_OBJECT_INDEX_SCALE == 4 ? unsafe.getInt(holder, offset) : unsafe.getLong(holder, offset);
  }

  static void makeSparse() {
    table = new Node[COUNT];
    for (int index = 0; index < COUNT; index++) table[index] = new Node(index);
    collectAll();
    for (int index = 0; index < COUNT; index++) table[index] = index % STRIDE == 0 ? table[index] : null;
  }

  static int descend(int depth, Node held, Runnable atBottom) {
    if (depth == 0) atBottom.run();
    else descend(depth - 1, null, atBottom);
    return held != null ? held.number : -1;
  }

  public static void sparseRegionsAreEmptiedAroundWhatFramesHold() throws Exception {
    makeSparse();
    Semaphore atBottom = new Semaphore(0), mayLeave = new Semaphore(0);
    Runnable rest = () -> {
      atBottom.release();
      mayLeave.acquireUninterruptibly();
    };
    Thread early = Waits.start("early", () -> Cases.check(descend(200, table[50_000], rest) == 50_000, "intact"));
    atBottom.acquire();
    long[] before = {placeOf(table[50_000]), placeOf(table[100_000]), placeOf(table[150_000])};
    Marking.holdStrongly(table[150_000]);
    beginCycle();
    findReferences();

    Thread late = Waits.start("late", () -> Cases.check(descend(200, table[100_000], rest) == 100_000, "intact"));
    atBottom.acquire();
    table[0].next = table[150_000];
    WeakReference<Node> weak = new WeakReference<>(table[150_000]);
    Marking.holdWeakly(table[150_000]);
    int hash = table[150_000].hashCode();
    finishCycle();

    Cases.check(placeOf(table[50_000]) == before[0] && placeOf(table[100_000]) == before[1], "the held ones stay");
    Node moved = table[150_000];
    Cases.check(placeOf(moved) != before[2], "another has moved");
    Cases.check(table[0].next == moved && weak.refersTo(moved) && Marking.takeWeaklyHeld() == moved, "all follow it");
    Cases.check(Marking.releaseStronglyHeld() == moved, "so does an earlier global reference");
    Cases.check(moved.hashCode() == hash, "it keeps its hash");
    mayLeave.release(2);
    Waits.join(early, late);
  }

  // Each frame gets a new object after the collections below it have sealed it, and one more collects then.
  static int renew(int depth, boolean throwing) {
    Node first = new Node(depth);
    if (depth == 0) {
      collectYoung();
      if (throwing) throw new IllegalStateException();
      return 0;
    }
    int sum = 0;
    if (depth % 13 != 0) {
      sum = renew(depth - 1, throwing);
    } else {
      try {
        sum = renew(depth - 1, throwing);
      } catch (IllegalStateException expected) {
        Cases.check(depth == 13, "the nearest handler has it");
      }
    }
    Node second = new Node(depth);
    if (depth % 5 == 0) descend(depth % 20, null, () -> collectYoung());
    Cases.check(first.number == depth && second.number == depth, "the frame's objects are intact");
    return sum + 1;
  }

  public static void returningBreaksSeals() {
    table = null;
    collectAll();
    for (int round = 0; round < 3; round++) Cases.check(renew(60, false) == 60, "every frame has returned");
  }

  public static void unwindingBreaksSeals() {
    for (int round = 0; round < 3; round++) Cases.check(renew(60, true) == 48, "every frame above has returned");
  }

  // It allocates so little that no collection comes on the way down, and takes the frames a part at a time.
  static int buildDeep(int depth) {
    Node held = depth % 100 == 0 ? new Node(depth) : null;
    if (depth == 0) collectYoung();
    return (depth == 0 ? 0 : buildDeep(depth - 1)) + (held != null && held.number == depth ? 1 : 0);
  }

  public static void veryDeepStackIsLeftOut() {
    collectYoung();
    Cases.check(buildDeep(30_000) == 301, "every frame has its object");
  }

  public static void main(String[] arguments) throws Exception {
    System.load(arguments[0]);
    Cases.run(Moving.class);
  }
}

// Each way of hiding an object from the concurrent marker, at the moment when it would work.
// An object that the marker misses has its weak reference cleared, and fails -XX:+VerifyHeap.
import static fermata.CollectorControl.*;

import java.lang.management.ManagementFactory;
import java.lang.ref.*;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;

public class Marking {
  static native void holdWeakly(Object object);
  static native Object takeWeaklyHeld();
  static native boolean isWeaklyHeldCleared();
  static native void holdStrongly(Object object);
  static native Object releaseStronglyHeld();

  static final class Box {
    Object content;
  }

  static Box source;
  static Object[] sourceArray;
  static AtomicReference<Object> sourceAtomic;
  static Object sink;
  static Reference<Object> watch;
  static volatile boolean wasFinalized;

  static <T> T watched(T object) {
    watch = new WeakReference<>(object);
    return object;
  }

  static void fillSource() {
    source = new Box();
    source.content = watched(new Object());
  }

  // The marker never scans an object that is made after it began.
  static void hide(Object object) {
    Box box = new Box();
    box.content = object;
    sink = box;
  }

  static void beginWithAllOld() {
    sink = null;
    collectAll();
    beginCycle();
  }

  static void finishAndExpectAlive() {
    finishCycle();
    Cases.check(!watch.refersTo(null), "the object is alive");
  }

  static void expectDeadAfterCycle() {
    beginCycle();
    finishCycle();
    Cases.check(watch.refersTo(null), "the object is dead");
  }

  public static void garbageDies() {
    fillSource();
    collectAll();
    source = null;
    expectDeadAfterCycle();
  }

  public static void fieldIsOverwritten() {
    fillSource();
    beginWithAllOld();
    scanRoots();
    hide(source.content);
    source.content = null;
    finishAndExpectAlive();
  }

  public static void fieldIsOverwrittenAroundYoungCollections() {
    fillSource();
    beginWithAllOld();
    collectYoung();
    hide(source.content);
    source.content = null;
    for (int round = 0; round < 8; round++) collectYoung();
    finishAndExpectAlive();
  }

  public static void elementIsCopiedOver() {
    sourceArray = new Object[5000];
    sourceArray[4321] = watched(new Object());
    beginWithAllOld();
    hide(sourceArray[4321]);
    System.arraycopy(new Object[5000], 0, sourceArray, 0, 5000);
    finishAndExpectAlive();
  }

  public static void fieldIsExchanged() {
    sourceAtomic = new AtomicReference<>(watched(new Object()));
    beginWithAllOld();
    hide(sourceAtomic.getAndSet(null));
    finishAndExpectAlive();
  }

  public static void onlyYoungObjectHoldsIt() {
    fillSource();
    collectAll();
    hide(source.content);
    source = null;
    beginCycle();
    collectYoung();
    finishAndExpectAlive();
  }

  public static void globalHoldsItUntilItIsDeleted() {
    holdStrongly(watched(new Object()));
    beginWithAllOld();
    finishAndExpectAlive();
    releaseStronglyHeld();
    expectDeadAfterCycle();
  }

  public static void globalIsDeletedBeforeItIsScanned() {
    holdStrongly(watched(new Object()));
    beginWithAllOld();
    hide(releaseStronglyHeld());
    finishAndExpectAlive();
  }

  static void beginAndMarkWithoutSource() {
    collectAll();
    source = null;
    beginCycle();
    mark();
  }

  public static void referentIsReadAfterMarking() {
    fillSource();
    beginAndMarkWithoutSource();
    hide(watch.get());
    finishAndExpectAlive();
  }

  public static void weakGlobalIsReadAfterMarking() {
    fillSource();
    holdWeakly(source.content);
    beginAndMarkWithoutSource();
    hide(takeWeaklyHeld());
    finishAndExpectAlive();
  }

  public static void weakGlobalIsOnlyTested() {
    fillSource();
    holdWeakly(source.content);
    beginAndMarkWithoutSource();
    Cases.check(!isWeaklyHeldCleared(), "it is still there");
    finishCycle();
    Cases.check(isWeaklyHeldCleared(), "it is cleared");
  }

  static String interned(int number) {
    return new StringBuilder("interned ").append(number).toString().intern();
  }

  public static void stringIsInternedAgainAfterMarking() {
    source = new Box();
    source.content = watched(interned(1));
    beginAndMarkWithoutSource();
    hide(interned(1));
    finishAndExpectAlive();
    Cases.check(watch.refersTo(interned(1)), "it is still the interned one");
  }

  public static void stringIsInternedAgainWhenDead() {
    source = new Box();
    source.content = watched(interned(2));
    beginAndMarkWithoutSource();
    remark();
    Cases.check(watch.refersTo(null), "the first is dead");
    String second = interned(2);
    finishCycle();
    collectYoung();
    Cases.check(second == interned(2) && second.equals("interned 2"), "the second has taken its place");
  }

  static long usedBytes() {
    return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
  }

  // Otherwise its pause would grow with the number of interned strings.
  public static void youngCollectionLeavesTheStringsToTheSweep() throws Exception {
    sourceArray = new Object[1000];
    for (int index = 0; index < 1000; index++) sourceArray[index] = interned(index).repeat(800).intern();
    source = new Box();
    source.content = newTenant();
    collectAll();
    // A dead object on a dirty card holds a young one, and the dead tenant beside it loses its class.
    source.content = new Box();
    WeakReference<Object> young = new WeakReference<>(source.content);
    source = null;
    sourceArray = null;
    beginCycle();
    remark();
    collectYoung();
    Cases.check(watch.refersTo(null) && young.refersTo(null), "the dead keep nothing alive");
    String promoted = interned(3);
    for (int round = 0; round < 8; round++) collectYoung();
    long before = usedBytes();
    finishCycle();
    Cases.check(before - usedBytes() > 8_000_000, "the strings were still to be swept");
    Cases.check(promoted == interned(3), "what was promoted meanwhile is kept");
  }

  public static void finalizerRuns() throws Exception {
    ReferenceQueue<Object> queue = new ReferenceQueue<>();
    source = new Box();
    source.content = new Object() {
      @Override protected void finalize() { wasFinalized = true; }
    };
    Reference<Object> phantom = new PhantomReference<>(source.content, queue);
    beginAndMarkWithoutSource();
    finishCycle();
    Cases.check(!phantom.refersTo(null), "it is kept for its finalizer");
    Waits.until(() -> wasFinalized);
    while (queue.poll() != phantom) {
      beginCycle();
      finishCycle();
    }
  }

  public static void fullCollectionOvertakes() {
    for (Runnable step : new Runnable[] {() -> {}, () -> scanRoots(), () -> mark(), () -> remark()}) {
      fillSource();
      beginWithAllOld();
      step.run();
      collectAll();
      finishAndExpectAlive();
      source = null;
      expectDeadAfterCycle();
    }
  }

  static final Semaphore atBottom = new Semaphore(0), mayLeave = new Semaphore(0);

  static void descend(int depth, boolean throwing) {
    if (depth > 0) {
      descend(depth - 1, throwing);
      return;
    }
    atBottom.release();
    mayLeave.acquireUninterruptibly();
    if (throwing) throw new IllegalStateException();
  }

  // The only reference is in a frame far below the watermark, and that thread ends before the collector
  // has looked at any stack.
  static void leavesDeepFrame(boolean throwing) throws Exception {
    Thread holder = Waits.start("holder", () -> {
      Object object = watched(new Object());
      try {
        descend(200, throwing);
      } catch (IllegalStateException expected) {
        Cases.check(throwing, "it was meant to throw");
      }
      hide(object);
    });
    atBottom.acquire();
    beginWithAllOld();
    mayLeave.release();
    holder.join();
    finishAndExpectAlive();
  }

  public static void returnsPassTheWatermark() throws Exception { leavesDeepFrame(false); }

  public static void exceptionPassesTheWatermark() throws Exception { leavesDeepFrame(true); }

  public static void sleepingThreadHoldsIt() throws Exception {
    Thread holder = Waits.start("holder", () -> {
      Object object = watched(new Object());
      descend(200, false);
      Reference.reachabilityFence(object);
    });
    atBottom.acquire();
    beginWithAllOld();
    Cases.check(holder.getStackTrace().length > 200, "its stack can be walked meanwhile");
    finishAndExpectAlive();
    mayLeave.release();
    holder.join();
  }

  static ReentrantLock heldLock() {
    ReentrantLock lock = new ReentrantLock();
    lock.lock();
    return lock;
  }

  static int countHeldLocks() {
    long[] self = {Thread.currentThread().getId()};
    return ManagementFactory.getThreadMXBean().getThreadInfo(self, false, true)[0].getLockedSynchronizers().length;
  }

  public static void threadDumpFindsLocksInEveryPhase() throws Exception {
    ReentrantLock old = heldLock();
    sourceArray = new Object[] {heldLock(), newTenant()};
    collectAll();
    sourceArray = null;
    beginCycle();
    remark();
    ReentrantLock young = heldLock();
    Cases.check(countHeldLocks() == 2, "it finds the old and the young, but not what the sweep will free");
    finishCycle();
    for (int round = 0; round < 8; round++) {
      collectYoung();
      Cases.check(countHeldLocks() == 2, "it finds both, wherever they are");
    }
    old.unlock();
    young.unlock();
  }

  public static class Tenant implements Runnable {
    public void run() {}
  }

  static Object newTenant() throws Exception {
    byte[] bytes = ClassLoader.getSystemResourceAsStream("Marking$Tenant.class").readAllBytes();
    var loader = new ClassLoader(null) {
      Class<?> define() { return defineClass(null, bytes, 0, bytes.length); }
    };
    return watched(loader).define().getConstructor().newInstance();
  }

  public static void classLivesWithItsInstanceAndThenUnloads() throws Exception {
    source = new Box();
    source.content = newTenant();
    beginWithAllOld();
    hide(source.content);
    source.content = null;
    finishAndExpectAlive();
    ((Runnable) ((Box) sink).content).run();
    collectAll();
    sink = null;
    expectDeadAfterCycle();
  }

  public static void classIsDefinedDuringMarking() throws Exception {
    beginWithAllOld();
    mark();
    hide(newTenant());
    for (int round = 0; round < 8; round++) collectYoung();
    finishAndExpectAlive();
    ((Runnable) ((Box) sink).content).run();
  }

  public static void main(String[] arguments) throws Exception {
    System.load(arguments[0]);
    Cases.run(Marking.class);
  }
}

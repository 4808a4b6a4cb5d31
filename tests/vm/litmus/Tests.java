import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** The litmus tests. Each names the one weak outcome that it looks for. */
final class Tests {
  /** A control has no synchronization. It must show its outcome, and every other test must not. */
  record Test(String name, boolean isControl, Predicate<Trial> isWeak, List<Consumer<Trial>> actors) {}

  static final List<Test> all = new ArrayList<>();

  @SafeVarargs
  static void add(String name, Predicate<Trial> isWeak, Consumer<Trial>... actors) {
    all.add(new Test(name, name.endsWith(".plain"), isWeak, List.of(actors)));
  }

  static void locked(Lock lock, Trial t, Consumer<Trial> action) {
    lock.lock();
    action.accept(t);
    lock.unlock();
  }

  static void storeBuffering() {
    Predicate<Trial> neitherSawTheOther = t -> t.a == 0 && t.b == 0;
    add("store-buffering.plain", neitherSawTheOther, t -> { t.x = 1; t.a = t.y; }, t -> { t.y = 1; t.b = t.x; });
    add("store-buffering.volatile", neitherSawTheOther,
        t -> { t.volatileX = 1; t.a = t.volatileY; }, t -> { t.volatileY = 1; t.b = t.volatileX; });
    // In these, the first store leaves its fence to what follows it.
    add("store-buffering.two-stores", neitherSawTheOther,
        t -> { t.volatileX = 1; t.volatileLong = 1; t.a = t.volatileY; },
        t -> { t.volatileY = 1; t.volatileDouble = 1; t.b = t.volatileX; });
    add("store-buffering.unlock", neitherSawTheOther,
        t -> { synchronized (Tests.class) { t.volatileX = 1; } t.a = t.volatileY; },
        t -> { synchronized (Trial.class) { t.volatileY = 1; } t.b = t.volatileX; });
    add("store-buffering.reference", neitherSawTheOther,
        t -> { t.box = new Trial.Box(); t.a = t.otherBox != null ? 1 : 0; },
        t -> { t.otherBox = new Trial.Box(); t.b = t.box != null ? 1 : 0; });
    add("store-buffering.handle", neitherSawTheOther,
        t -> { Trial.X.setVolatile(t, 1); t.a = (int) Trial.Y.getVolatile(t); },
        t -> { Trial.Y.setVolatile(t, 1); t.b = (int) Trial.X.getVolatile(t); });
    add("store-buffering.fence", neitherSawTheOther,
        t -> { t.x = 1; VarHandle.fullFence(); t.a = t.y; }, t -> { t.y = 1; VarHandle.fullFence(); t.b = t.x; });
    add("store-buffering.monitor", neitherSawTheOther,
        t -> { synchronized (t) { t.x = 1; } synchronized (t) { t.a = t.y; } },
        t -> { synchronized (t) { t.y = 1; } synchronized (t) { t.b = t.x; } });
  }

  // x86 keeps these orders by itself. The first read of x tempts the optimizer to use its value again.
  static void messagePassing() {
    Predicate<Trial> flagWithoutData = t -> t.a == 1 && t.b == 0;
    add("message-passing.volatile", flagWithoutData,
        t -> { t.x = 1; t.volatileY = 1; }, t -> { t.c = t.x; t.a = t.volatileY; t.b = t.x; });
    add("message-passing.acquire", flagWithoutData,
        t -> { t.x = 1; Trial.Y.setRelease(t, 1); }, t -> { t.c = t.x; t.a = (int) Trial.Y.getAcquire(t); t.b = t.x; });
    add("message-passing.fence", flagWithoutData,
        t -> { t.x = 1; VarHandle.releaseFence(); t.y = 1; },
        t -> { t.c = t.x; t.a = t.y; VarHandle.acquireFence(); t.b = t.x; });
    add("message-passing.monitor", flagWithoutData,
        t -> { t.x = 1; synchronized (t) { t.y = 1; } }, t -> { t.c = t.x; synchronized (t) { t.a = t.y; } t.b = t.x; });
    Lock lock = new ReentrantLock();
    add("message-passing.lock", flagWithoutData,
        t -> { t.x = 1; locked(lock, t, u -> u.y = 1); }, t -> { t.c = t.x; locked(lock, t, u -> u.a = u.y); t.b = t.x; });
  }

  static void independentReads() {
    Predicate<Trial> readersDisagree = t -> t.a == 1 && t.b == 0 && t.c == 1 && t.d == 0;
    add("independent-reads.volatile", readersDisagree, t -> t.volatileX = 1, t -> t.volatileY = 1,
        t -> { t.a = t.volatileX; t.b = t.volatileY; }, t -> { t.c = t.volatileY; t.d = t.volatileX; });
    add("independent-reads.handle", readersDisagree, t -> Trial.X.setVolatile(t, 1), t -> Trial.Y.setVolatile(t, 1),
        t -> { t.a = (int) Trial.X.getVolatile(t); t.b = (int) Trial.Y.getVolatile(t); },
        t -> { t.c = (int) Trial.Y.getVolatile(t); t.d = (int) Trial.X.getVolatile(t); });
  }

  static void coherence() {
    Predicate<Trial> wentBack = t -> t.a > t.b || t.b > t.c;
    add("coherence.volatile", wentBack, t -> { t.volatileX = 1; t.volatileX = 2; },
        t -> { t.a = t.volatileX; t.b = t.volatileX; t.c = t.volatileX; });
    add("coherence.opaque", wentBack, t -> { Trial.X.setOpaque(t, 1); Trial.X.setOpaque(t, 2); },
        t -> { t.a = (int) Trial.X.getOpaque(t); t.b = (int) Trial.X.getVolatile(t); t.c = (int) Trial.X.getOpaque(t); });
  }

  static Trial.Box lazily(Trial t) {
    if (t.box == null) {
      synchronized (t) {
        if (t.box == null) {
          t.box = new Trial.Box();
          t.x++;
        }
      }
    }
    return t.box;
  }

  static void publication() {
    add("final-fields", t -> t.a == 1, t -> t.frozen = new Trial.Frozen(7), t -> {
      Trial.Frozen seen = t.frozen;
      if (seen != null && (seen.value != 7 || seen.contents == null || seen.contents[0] != 7)) t.a = 1;
    });
    add("double-checked", t -> t.a != 1 || t.b != 1 || t.x != 1, t -> t.a = lazily(t).value, t -> t.b = lazily(t).value);
  }

  static void atomicity() {
    add("atomicity.long", t -> t.a != t.b, t -> t.volatileLong = -1, t -> halves(t, t.volatileLong));
    add("atomicity.double", t -> t.a != t.b, t -> t.volatileDouble = Double.longBitsToDouble(0x1234567812345678L),
        t -> halves(t, Double.doubleToRawLongBits(t.volatileDouble)));
  }

  static void halves(Trial t, long value) {
    t.a = (int) value;
    t.b = (int) (value >> 32);
  }

  static void bothCount(String name, Consumer<Trial> increment) {
    add("exclusion." + name, t -> t.x != 2, increment, increment);
  }

  static void exclusion() {
    bothCount("plain", t -> t.x++);
    bothCount("monitor", t -> { synchronized (t) { t.x++; } });
    bothCount("recursive", t -> { synchronized (t) { synchronized (t) { t.y++; } t.x++; } });
    Object shared = new Object();
    bothCount("inflated", t -> { synchronized (shared) { t.x++; } });
    bothCount("exchange", t -> { for (int seen = 0; !Trial.X.compareAndSet(t, seen, seen + 1); ) seen++; });
    bothCount("add", t -> { int unused = (int) Trial.X.getAndAdd(t, 1); });
    Lock lock = new ReentrantLock(), writing = new ReentrantReadWriteLock().writeLock();
    bothCount("lock", t -> locked(lock, t, u -> u.x++));
    bothCount("write-lock", t -> locked(writing, t, u -> u.x++));
    Semaphore permit = new Semaphore(1);
    bothCount("semaphore", t -> { permit.acquireUninterruptibly(); t.x++; permit.release(); });
  }

  static {
    storeBuffering();
    messagePassing();
    independentReads();
    coherence();
    publication();
    atomicity();
    exclusion();
  }
}

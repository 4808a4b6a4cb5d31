// A lock that is taken or released at the end of the stack is either held or not.
// options: -XX:-PrintWarnings
// fermata: -Xint
// fermata:
// fermata: -Xcomp
import java.util.concurrent.locks.*;
import java.util.function.BooleanSupplier;

public class LocksAtStackEnd {
  // Tries again in each older frame, until there is room.
  static void atEnd(Runnable operation) {
    try {
      atEnd(operation);
    } catch (StackOverflowError overflow) {
      operation.run();
    }
  }

  static void test(String label, BooleanSupplier isConsistent) throws Exception {
    Thread thread = new Thread(null, () -> {
      int count = 0;
      for (int round = 0; round < 20; round++) count += isConsistent.getAsBoolean() ? 1 : 0;
      System.out.println(label + ": " + count);
    }, label, 200_000);
    thread.start();
    thread.join();
  }

  static boolean readLock() {
    ReentrantReadWriteLock lock = new ReentrantReadWriteLock();
    // With another thread as first reader, this one's count is kept in a ThreadLocal.
    Waits.until(Waits.start("first", lock.readLock()::lock), Thread.State.TERMINATED);
    lock.readLock().lock();
    lock.readLock().unlock();
    atEnd(lock.readLock()::lock);
    return lock.getReadLockCount() == 1 + lock.getReadHoldCount();
  }

  static boolean writeLock() {
    ReentrantReadWriteLock lock = new ReentrantReadWriteLock();
    atEnd(lock.writeLock()::tryLock);
    return lock.isWriteLockedByCurrentThread();
  }

  static boolean reentrantLock(boolean isFair) {
    ReentrantLock lock = new ReentrantLock(isFair);
    atEnd(lock::tryLock);
    if (!lock.isHeldByCurrentThread()) return false;
    atEnd(() -> {
      while (lock.isLocked()) lock.unlock();
    });
    return lock.tryLock() && lock.getHoldCount() == 1;
  }

  static boolean stampedLock() {
    StampedLock lock = new StampedLock();
    // Beyond 126 readers, the count is guarded by a spin lock of its own.
    for (int reader = 0; reader < 200; reader++) lock.readLock();
    atEnd(lock::readLock);
    for (int count = lock.getReadLockCount(); count > 0; count--) lock.tryUnlockRead();
    return lock.tryWriteLock() != 0;
  }

  static synchronized void nest(Object lock) {
    synchronized (lock) {
      nest(lock);
    }
  }

  static boolean monitor() {
    Object lock = new Object();
    try {
      nest(lock);
    } catch (StackOverflowError expected) {
      return !Thread.holdsLock(lock) && !Thread.holdsLock(LocksAtStackEnd.class);
    }
    return false;
  }

  public static void main(String[] arguments) throws Exception {
    test("read lock", LocksAtStackEnd::readLock);
    test("write lock", LocksAtStackEnd::writeLock);
    test("unfair lock", () -> reentrantLock(false));
    test("fair lock", () -> reentrantLock(true));
    test("stamped lock", LocksAtStackEnd::stampedLock);
    test("monitor", LocksAtStackEnd::monitor);
  }
}

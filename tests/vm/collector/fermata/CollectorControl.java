package fermata;

/** Steps the concurrent collector, which waits between the steps. It must be on the boot class path. */
public final class CollectorControl {
  /** Returns after InitialMark, before the collector has looked at any stack or object. */
  public static native void beginCycle();

  public static native void scanRoots();

  /** Returns before Remark. */
  public static native void mark();

  /** Returns before anything is swept. */
  public static native void remark();

  /** Returns once the references to sparse regions have been found. The cycle must have such regions. */
  public static native void findReferences();

  public static native void finishCycle();

  public static native void collectYoung();

  /** A full collection, which overtakes a cycle. */
  public static native void collectAll();
}

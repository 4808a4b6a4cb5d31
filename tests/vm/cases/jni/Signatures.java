// Each signature by which the VM calls C, at its limit and just past it, and the scopes of a call's references.
// fermata: -Xint
// fermata: -Xbatch -XX:CompileThreshold=20
public class Signatures {
  static native int typeOfClass();
  native Object one(Object first);
  static native long four(Object first, int second, long third, Object fourth);
  static native long five(int first, Object second, long third, int fourth, Object fifth);
  static native double twoAndTwo(float first, Object second, double third, int fourth);
  static native double threeReals(double first, float second, double third);
  static synchronized native long locked(int first, Object second);
  static native Object throughEmptyFrames(Object first);

  public static void main(String[] args) {
    System.loadLibrary("Signatures");
    Signatures self = new Signatures();
    long digest = 0;
    for (int i = 0; i < 200; i++) {
      Object array = i % 3 == 0 ? null : new int[i];
      double sum = typeOfClass() + (self.one(array) == (array != null ? array : self) ? 1 : 0) + four(array, -i, 1L << 40, new int[2]);
      sum += five(i, array, -1L << 33, -7, array) + twoAndTwo(i / 4f, array, -i / 8.0, -i) + threeReals(i, 0.5f, -2);
      digest = digest * 31 + Double.hashCode(sum + locked(-i, array) + (throughEmptyFrames(array) == array ? 1 : 0));
    }
    System.out.println(digest);
  }
}

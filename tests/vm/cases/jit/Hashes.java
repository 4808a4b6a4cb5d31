// Compiled code reads an identity hash from the header, which it shares with the object's age.
// fermata: -Xbatch -XX:CompileThreshold=20 -Xmn1m
// fermata: -Xbatch -XX:CompileThreshold=20 -XX:+DeoptimizeALot
public class Hashes {
  static int hashOf(Object object) {
    return System.identityHashCode(object);
  }

  public static void main(String[] arguments) throws Exception {
    Object[] objects = new Object[50_000];
    int[] hashes = new int[objects.length];
    int changed = 0, zeros = 0;
    for (int round = 0; round < 4; round++) {
      for (int i = 0; i < objects.length; i++) {
        if (round == 0 && i % 100 != 0) objects[i] = new Object();
        int hash = objects[i] != null && i % 2 == round % 2 ? objects[i].hashCode() : hashOf(objects[i]);
        if (round == 0) hashes[i] = hash;
        changed += hash != hashes[i] ? 1 : 0;
        zeros += hash == 0 ? 1 : 0;
      }
      System.gc();
    }
    Object reflected = Object.class.getMethod("hashCode").invoke(objects[49_999]);
    System.out.println(changed + " changed, " + zeros + " zeros, " + reflected.equals(hashes[49_999]));
  }
}

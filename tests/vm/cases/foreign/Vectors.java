// The Vector API, whose results must not depend on whether the VM has instructions for it.
// since: 21
// options: --add-modules=jdk.incubator.vector
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.util.*;
import jdk.incubator.vector.*;

public class Vectors {
  static int dot(VectorSpecies<Integer> species, int[] left, int[] right) {
    IntVector sum = IntVector.zero(species);
    for (int index = 0; index < left.length; index += species.length()) {
      VectorMask<Integer> inside = species.indexInRange(index, left.length);
      sum = IntVector.fromArray(species, left, index, inside).mul(IntVector.fromArray(species, right, index, inside)).add(sum);
    }
    return sum.reduceLanes(VectorOperators.ADD);
  }

  public static void main(String[] args) {
    Random random = new Random(1);
    int[] left = random.ints(1003).toArray(), right = random.ints(1003).toArray();
    int total = 0;
    for (int round = 0; round < 100; round++)
      total += dot(IntVector.SPECIES_PREFERRED, left, right) + dot(IntVector.SPECIES_512, left, right);
    System.out.println(total);
    byte[] text = new byte[20];
    random.nextBytes(text);
    ByteVector bytes = ByteVector.fromMemorySegment(ByteVector.SPECIES_128, MemorySegment.ofArray(text), 4, ByteOrder.BIG_ENDIAN);
    System.out.println(bytes.compress(bytes.lt((byte) 0)) + " " + bytes.rearrange(ByteVector.SPECIES_128.iotaShuffle(3, 5, true)));
    DoubleVector doubles = DoubleVector.fromArray(DoubleVector.SPECIES_256, new double[] {0, 1, 4, 6.25}, 0);
    System.out.println(doubles.sqrt().fma(doubles, doubles) + " " + doubles.convert(VectorOperators.D2I, 0));
    System.out.println(doubles.lanewise(VectorOperators.EXP).convert(VectorOperators.D2F, 0));
  }
}

// Boots, loads, links and throws with a collection at every allocation.
// labels: slow
// fermata: -XX:CollectEvery=1
// fermata: -XX:CollectEvery=97 -XX:+VerifyHeap -XX:+SafepointALot
import java.util.*;

public class EveryAllocation {
  record Node(Node left, long[] payload, Node right) {
    static Node tree(int depth) {
      return depth == 0 ? null : new Node(tree(depth - 1), new long[] {depth}, tree(depth - 1));
    }

    long sum() {
      return payload[0] + (left == null ? 0 : left.sum() + right.sum());
    }
  }

  public static void main(String[] arguments) {
    Report.value("tree", () -> Node.tree(8).sum());
    Report.value("arrays", () -> new String[2][3][1].clone());
    Report.value("reflection", () -> Node.class.getDeclaredMethod("tree", int.class).invoke(null, 0).hashCode() / 0);
  }
}

import java.io.File;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.graalvm.visualvm.lib.jfluid.heap.*;

/** Prints what VisualVM's library finds in a dump of Target. */
public class HeapReader {
  static final Map<String, String> LETTERS = Map.of(
      "boolean", "Z", "byte", "B", "char", "C", "short", "S", "int", "I", "long", "J", "float", "F", "double", "D");

  /** As Class.getName has it. */
  static String nameOf(String name) {
    if (!name.endsWith("[]")) return name;
    String element = name.replace("[]", "");
    return "[".repeat((name.length() - element.length()) / 2) + LETTERS.getOrDefault(element, "L" + element + ";");
  }

  public static void main(String[] arguments) throws Exception {
    Heap heap = HeapFactory.createHeap(new File(arguments[0]));
    Map<String, Integer> counts = new TreeMap<>();
    for (JavaClass type : heap.getAllClasses()) {
      if (type.getInstancesCount() > 0) counts.merge(nameOf(type.getName()), type.getInstancesCount(), Integer::sum);
    }
    counts.remove("java.lang.Class");
    counts.forEach((name, count) -> System.out.println("count " + name + " " + count));

    JavaClass target = heap.getJavaClassByName("Target");
    List<Instance> markers = ((ObjectArrayInstance) target.getValueOfStaticField("markers")).getValues();
    Instance last = markers.get(markers.size() - 1);
    System.out.println("marker " + last.getValueOfField("number") + " " + last.getValueOfField("inherited") + " "
        + last.getValueOfField("weight") + " " + last.getValueOfField("isLast"));
    List<String> bytes = ((PrimitiveArrayInstance) target.getValueOfStaticField("ballast")).getValues();
    System.out.println("bytes " + bytes.size() + " ending in " + bytes.get(bytes.size() - 1));
    if (last.getNearestGCRootPointer() != null) System.out.println("marker has a root");
    for (GCRoot root : heap.getGCRoots()) {
      if (root instanceof JavaFrameGCRoot held && root.getInstance().getJavaClass().getName().equals("Target$Left")) {
        StackTraceElement frame = held.getThreadGCRoot().getStackTrace()[held.getFrameNumber()];
        if (!frame.getMethodName().equals("lockBoth")) continue;
        System.out.println("Target$Left is held by " + frame.getClassName() + "." + frame.getMethodName());
        break;
      }
    }
  }
}

// Code that --patch-module or an agent supplies at load time runs in methods that the VM knows well.
// labels: slow
import java.nio.file.*;

public class PatchedIntrinsic {
  static void write(String folder, String name, byte[] bytes) throws Exception {
    Path path = Path.of(folder, name + ".class");
    Files.createDirectories(path.getParent());
    Files.write(path, bytes);
  }

  public static void main(String[] arguments) throws Exception {
    if (arguments.length > 0) {
      KnownMethods.reportCounts();
      return;
    }
    write("counts", KnownMethods.COUNTS, KnownMethods.countsClass());
    for (var known : KnownMethods.ALL) write("counting", known.holder(), KnownMethods.counting(known.holder()));
    for (String mode : new String[] {"-Xint", "-Xbatch"}) {
      ChildVm.run(mode, "--patch-module=java.base=counts:counting", "PatchedIntrinsic", "child");
      ChildVm.run(mode, "--patch-module=java.base=counts", "-agentlib:Jvmti=counting", "PatchedIntrinsic", "child");
    }
  }
}

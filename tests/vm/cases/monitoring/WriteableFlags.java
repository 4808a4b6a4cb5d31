// Reading and setting flags through the diagnostic bean, and what setting them does.
// options: -Xmx64m -XX:HeapDumpPath=first.hprof
import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.VMOption;
import java.lang.management.ManagementFactory;

public class WriteableFlags {
  static final HotSpotDiagnosticMXBean bean = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);

  static void set(String name, String value) {
    Report.value(name + "=" + value, () -> {
      bean.setVMOption(name, value);
      return bean.getVMOption(name);
    });
  }

  static boolean explainsNullPointer() {
    try {
      return ((String) null).isEmpty();
    } catch (NullPointerException thrown) {
      return thrown.getMessage() != null;
    }
  }

  public static void main(String[] arguments) {
    bean.getDiagnosticOptions().stream().map(VMOption::toString)
        .filter(option -> !option.contains("FullGCHeapDumpLimit")).sorted().forEach(System.out::println);
    for (String path : new String[] {"second.hprof", "dümp 名", ""}) set("HeapDumpPath", path);
    for (String level : new String[] {"9", "10", "-1", "x"}) set("HeapDumpGzipLevel", level);
    // Later HotSpots cut this down to 32 bits.
    if (Runtime.version().feature() == 17) set("HeapDumpGzipLevel", "4294967297");
    for (String value : new String[] {"TRUE", "false", "1"}) set("HeapDumpOnOutOfMemoryError", value);
    for (String ratio : new String[] {"10", "90", "-1"}) set("MinHeapFreeRatio", ratio);
    set("G1PeriodicGCSystemLoadThreshold", "1.5");
    set("SoftMaxHeapSize", "1000000000");
    set("MaxHeapSize", "1");
    set("Absent", "1");
    Report.kind("null name", () -> bean.getVMOption(null));
    System.out.println(explainsNullPointer());
    set("ShowCodeDetailsInExceptionMessages", "false");
    System.out.println(explainsNullPointer());
  }
}

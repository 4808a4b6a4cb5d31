// options: -XX:NativeMemoryTracking=summary -XX:ReservedCodeCacheSize=64m -XX:MaxMetaspaceSize=128m -Xmx128m -Xbatch
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.management.MBeanOperationInfo;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.management.RuntimeMBeanException;

/** The DiagnosticCommand bean: the same expressions must find the same in its answers as in HotSpot's. */
public class DiagnosticCommands {
  static final MBeanServer server = ManagementFactory.getPlatformMBeanServer();
  static ObjectName bean;

  public static class Plugin {}

  static class PluginLoader extends ClassLoader {
    PluginLoader(String name) {
      super(name, ClassLoader.getSystemClassLoader());
      byte[] bytes = ClassFiles.read("DiagnosticCommands$Plugin");
      defineClass(null, bytes, 0, bytes.length);
    }
  }

  interface Marked {}

  static class Base implements Marked {}

  static class Derived extends Base implements Cloneable {}

  static class Finalizable {
    static final CountDownLatch hasBegun = new CountDownLatch(1), mayEnd = new CountDownLatch(1);

    @Override
    @SuppressWarnings({"deprecation", "removal"})
    protected void finalize() throws InterruptedException {
      hasBegun.countDown();
      mayEnd.await();
    }
  }

  static String run(String operation, String... arguments) throws Exception {
    try {
      return (String) server.invoke(bean, operation, new Object[] {arguments}, new String[] {String[].class.getName()});
    } catch (RuntimeMBeanException failure) {
      return failure.getCause().toString();
    }
  }

  // Prints the groups of the first match.
  static void show(String text, String expression) {
    Matcher matcher = Pattern.compile(expression, Pattern.MULTILINE).matcher(text);
    Checks.check(matcher.find(), expression + " is not in\n" + text);
    for (int group = 1; group <= matcher.groupCount(); group++) System.out.println(matcher.group(group));
  }

  static void showOperations() throws Exception {
    String wanted = "compiler(Codecache|Codelist|Queue)|gc.*|help|jvmti.*|management.*|systemTrim.*|threadPrint"
        + "|vm(ClassHierarchy|Classloader.*|CommandLine|Dynlibs|Flags|Info|Log|Metaspace|NativeMemory|SetFlag"
        + "|SystemProperties|Uptime|Version)";
    for (MBeanOperationInfo operation : server.getMBeanInfo(bean).getOperations()) {
      if (!operation.getName().matches(wanted)) continue;
      System.out.println(operation.getDescriptor().getFieldValue("dcmd.name") + " " + operation.getSignature().length);
    }
    show((String) server.invoke(bean, "vmCommandLine", null, null), "^(java_command: .*)");
    System.out.println(run("gcClassHistogram", "-unknown"));
  }

  static void showClasses() throws Exception {
    List<Object> kept = new ArrayList<>(List.of(new Derived()));
    for (int i = 0; i < 3; i++) kept.add(new PluginLoader("plugin \u540d"));
    show(run("vmClassloaders"), "\\+-- (\"app\".*)\\n.*\\n[ |]*\\+-- \"plugin .*(\", \\S+ \\(\\+ 2 more\\))");
    show(run("vmClassloaders", "show-classes"), "PluginLoader\\s+[ |]*Classes: (\\S+)\\s[ |]*(\\(1 class\\))");
    show(run("vmClassloaderStats"), "^(ClassLoader .*)\\n(?:.*\\n)*(?:0x\\w{16}  ){3} *(\\d+) +[1-9]\\d* +[1-9]\\d*  (.*PluginLoader)");
    System.out.print(run("vmClassHierarchy", "-i", "-s", "DiagnosticCommands$Base").replaceAll("0x\\w+", "loader"));
    show(run("gcClassHistogram"), "^ *\\d+: +(3) +\\d+  (DiagnosticCommands\\$PluginLoader)$");
    show(run("vmMetaspace", "basic"), "^ +Both: +[\\d.]+ [KM]B used\\.\\n(?:.*\\n)*(MaxMetaspaceSize: .*)");
    show(run("vmMetaspace", "scale=KB"), "^Total Usage - \\d+ loaders, \\d+ classes(?:.*\\n)*(MaxMetaspaceSize: .*)");
    Reference.reachabilityFence(kept);
  }

  static int hot(int number) {
    return number * 31;
  }

  static void showCode() throws Exception {
    for (int i = 0; i < 20_000; i++) hot(i);
    show(run("compilerCodecache"), "^CodeCache: (size=\\d+Kb) used=\\d+Kb max_used=\\d+Kb free=\\d+Kb\\n bounds \\[0x");
    if (!System.getProperty("java.vm.info").contains("interpreted"))
      show(run("compilerCodelist"), "^\\d+ [1-4] \\d DiagnosticCommands.hot\\(I\\)I \\[0x\\w+, 0x\\w+ - 0x\\w+]$");
    show(run("compilerQueue"), "^(Current compiles:)");
  }

  static void showNativeMemory() throws Exception {
    System.out.print(run("vmNativeMemory", "summary.diff"));
    System.out.println(run("vmNativeMemory", "baseline").split(" ")[0]);
    ByteBuffer buffer = ByteBuffer.allocateDirect(20 << 20);
    String changes = run("vmNativeMemory", "summary.diff", "scale=MB");
    show(changes, "^Total: reserved=\\d+MB [-+]\\d+MB, committed=\\d+MB");
    show(changes, "^(- +Other \\(.*)");
    String summary = run("vmNativeMemory", "summary");
    show(summary, "^(- +Java Heap \\(reserved=\\d+KB), committed=[1-9]\\d*KB\\)");
    show(summary, "^- +Class .*\\n +\\(classes #[1-9]\\d+\\)");
    show(summary, "^- +Thread .*\\n +\\(threads? #[1-9]\\d*\\)\\n +\\(stack: reserved=[1-9]\\d*KB, committed=[1-9]\\d*KB");
    Reference.reachabilityFence(buffer);
  }

  static void showFinalizers() throws Exception {
    new Finalizable();
    System.gc();
    Finalizable.hasBegun.await();
    for (int i = 0; i < 5; i++) new Finalizable();
    while (!run("gcFinalizerInfo").contains(" 5  ")) System.gc();
    show(run("gcFinalizerInfo"), "^(Unreachable.*\\n.*\\n-+)\\n(?:.*\\n)*(.*Finalizable)$");
    Finalizable.mayEnd.countDown();
  }

  public static void main(String[] arguments) throws Exception {
    bean = new ObjectName("com.sun.management:type=DiagnosticCommand");
    showOperations();
    showClasses();
    showCode();
    showNativeMemory();
    showFinalizers();
    show(run("vmDynlibs"), "^\\w+-\\w+ r-xp .*/(libjava.so)$");
    show(run("vmInfo"), "(-XX:MaxMetaspaceSize=128m)(?s:.*)(libjvm.so)(?s:.*)^(END.)$");
    show(run("vmStringtable"), "^(StringTable statistics:)\\nNumber of buckets +: +[1-9].*\\nNumber of entries +: +[1-9]");
    show(run("vmUptime", "-date"), "^\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d\\.\\d{3}(\\+0000: )\\d+\\.\\d{3} s$");
    show(run("systemTrimNativeHeap"), "^(Trim native heap: RSS\\+Swap: )\\d+\\w->\\d+\\w \\([-+]?\\d+\\w\\)");
    show(run("threadPrint", "-l"), "^\\tat (DiagnosticCommands.main)");
  }
}

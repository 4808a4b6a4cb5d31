// options: -Dcom.sun.management.jmxremote -Dcom.sun.management.jmxremote.host=127.0.0.1
// options: -Djava.rmi.server.hostname=127.0.0.1 --add-exports=java.base/jdk.internal.vm=ALL-UNNAMED
// options: -XX:AutoBoxCacheMax=5000
import java.lang.management.*;
import java.util.Properties;
import javax.management.remote.*;

public class Agent {
  public static void main(String[] arguments) throws Exception {
    Properties agent = (Properties) Class.forName("jdk.internal.vm.VMSupport").getMethod("getAgentProperties").invoke(null);
    JMXServiceURL address = new JMXServiceURL(agent.getProperty("com.sun.management.jmxremote.localConnectorAddress"));
    try (JMXConnector client = JMXConnectorFactory.connect(address)) {
      RuntimeMXBean runtime = ManagementFactory.getPlatformMXBean(client.getMBeanServerConnection(), RuntimeMXBean.class);
      System.out.println(runtime.getPid() == ProcessHandle.current().pid());
    }
    boolean compiles = !System.getProperty("java.vm.info").startsWith("interpreted");
    System.out.println(compiles == (ManagementFactory.getCompilationMXBean() != null));
    System.out.println((Integer.valueOf(5000) == Integer.valueOf(5000)) + " " + (Integer.valueOf(5001) == Integer.valueOf(5001)));
  }
}

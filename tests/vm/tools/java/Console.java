import com.sun.tools.attach.VirtualMachine;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;
import java.lang.management.RuntimeMXBean;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/** Attaches to a process as JConsole does, and prints its VM's name and the native memory that it uses. */
public class Console {
  public static void main(String[] arguments) throws Exception {
    String address = VirtualMachine.attach(arguments[0]).startLocalManagementAgent();
    try (var connector = JMXConnectorFactory.connect(new JMXServiceURL(address))) {
      var server = connector.getMBeanServerConnection();
      System.out.println(ManagementFactory.getPlatformMXBean(server, RuntimeMXBean.class).getVmName() + " "
          + ManagementFactory.getPlatformMXBean(server, MemoryMXBean.class).getNonHeapMemoryUsage().getUsed());
    }
  }
}

// Whether an agent without options gets null or an empty string depends on how it is loaded.
// options: -Djdk.attach.allowAttachSelf=true --add-exports=jdk.attach/sun.tools.attach=ALL-UNNAMED
import com.sun.tools.attach.VirtualMachine;
import java.io.InputStream;
import java.nio.file.*;
import java.util.Map;
import java.util.jar.*;

public class AttachWithoutOptions {
  public static void premain(String options) {
    System.out.println("premain: " + (options != null ? '"' + options + '"' : null));
  }

  public static void agentmain(String options) {
    System.out.println("agentmain: " + (options != null ? '"' + options + '"' : null));
  }

  static String makeJar() throws Exception {
    Manifest manifest = new Manifest();
    manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
    manifest.getMainAttributes().putValue("Premain-Class", "AttachWithoutOptions");
    manifest.getMainAttributes().putValue("Agent-Class", "AttachWithoutOptions");
    Path jar = Path.of("agent.jar").toAbsolutePath();
    new JarOutputStream(Files.newOutputStream(jar), manifest).close();
    return jar.toString();
  }

  public static void main(String[] arguments) throws Exception {
    if (arguments.length > 0) return;
    String name = "AttachWithoutOptions", jar = makeJar();
    String path = System.getProperty("java.library.path") + "/lib" + name + ".so";
    for (String options : new String[] {"", "=", "=a=1"}) {
      ChildVm.run("-agentlib:" + name + options, "-agentpath:" + path + options, "-javaagent:" + jar + options,
          name, "child");
    }
    // An agent that is part of the process needs no library of its name.
    ChildVm.run(Map.of("LD_PRELOAD", path), "-agentlib:linked", "-agentpath:/absent/liblinked.so=c", name, "child");

    VirtualMachine self = VirtualMachine.attach(Long.toString(ProcessHandle.current().pid()));
    for (String options : new String[] {null, "", "a=1"}) {
      self.loadAgentPath(path, options);
      self.loadAgentLibrary(name, options);
      self.loadAgent(jar, options);
    }
    for (String line : new String[] {path, path + " \"\"", path + " b", jar, jar + " b"}) {
      var jcmd = Class.forName("sun.tools.attach.HotSpotVirtualMachine").getMethod("executeJCmd", String.class);
      try (var reply = (InputStream) jcmd.invoke(self, "JVMTI.agent_load " + line)) {
        System.out.print(new String(reply.readAllBytes()));
      }
    }
    self.detach();
  }
}

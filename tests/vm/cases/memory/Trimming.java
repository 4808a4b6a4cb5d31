// The memory of unloaded classes has gone back to the system when System.gc() returns.
// fermata: -Xmx16m
// labels: slow
import java.nio.file.*;
import java.util.*;
import jdk.internal.org.objectweb.asm.*;

public class Trimming implements Opcodes {
  static final List<Class<?>> dropped = new ArrayList<>(), kept = new ArrayList<>();

  static long residentMegabytes() throws Exception {
    String status = Files.readString(Path.of("/proc/self/status"));
    return Long.parseLong(status.replaceAll("(?s).*VmRSS:\\s*(\\d+).*", "$1")) / 1024;
  }

  public static void main(String[] arguments) throws Exception {
    ClassWriter writer = new Classes().declare(ACC_PUBLIC, "Large", Classes.OBJECT);
    writer.newUTF8("x".repeat(60_000));
    byte[] large = writer.toByteArray();
    // Those that stay lie between the others, so freeing alone gives nothing back.
    for (int i = 0; i < 1200; i++) (i % 20 == 19 ? kept : dropped).add(new Classes().define(large));
    System.gc();
    long goal = residentMegabytes() - 40;
    dropped.clear();
    System.gc();
    System.out.println("returned " + (residentMegabytes() <= goal));
  }
}

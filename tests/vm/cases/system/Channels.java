// Files, mappings, sockets and child processes, with threads blocked in them while the heap moves.
// fermata:
// fermata: -XX:+SafepointALot -XX:CollectEvery=300
import java.io.*;
import java.net.*;
import java.nio.*;
import java.nio.channels.*;
import java.nio.file.*;
import java.util.*;

public class Channels {
  static void mappings() throws Exception {
    Path path = Path.of("映射.bin");
    try (var file = FileChannel.open(path, StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
      MappedByteBuffer mapped = file.map(FileChannel.MapMode.READ_WRITE, 0, 1 << 20);
      mapped.asLongBuffer().put(new Random(1).longs(1 << 17).toArray());
      mapped.force();
      System.out.println(Arrays.hashCode(Files.readAllBytes(path)) + " " + file.lock().isValid());
      file.truncate(0);
      // HotSpot throws the error some time after the access.
      Report.kind("truncated", () -> {
        mapped.getLong(1 << 19);
        while (true) Thread.sleep(1);
      });
    }
  }

  static void sockets() throws Exception {
    InetSocketAddress anyPort = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    try (var server = ServerSocketChannel.open().bind(anyPort); var client = SocketChannel.open(server.getLocalAddress());
        var peer = server.accept(); var selector = Selector.open()) {
      peer.configureBlocking(false).register(selector, SelectionKey.OP_READ);
      client.write(ByteBuffer.wrap(new byte[100]));
      System.out.println(selector.select() + " " + peer.read(ByteBuffer.allocate(200)));
      Thread reader = Waits.start("reader", () -> Report.value("interrupted", () -> client.read(ByteBuffer.allocate(1))));
      Waits.until(reader, Thread.State.RUNNABLE, "read0");
      System.gc();
      reader.interrupt();
      reader.join();
    }
    Pipe pipe = Pipe.open();
    pipe.source().close();
    Report.value("closed pipe", () -> pipe.sink().write(ByteBuffer.allocate(1)));
  }

  static void children() throws Exception {
    Process upper = new ProcessBuilder("tr", "a-z", "A-Z").start();
    try (OutputStream input = upper.getOutputStream()) {
      input.write("child".getBytes());
    }
    System.out.println(new String(upper.getInputStream().readAllBytes()) + " " + upper.waitFor());
    Process idle = new ProcessBuilder("cat").start();
    idle.toHandle().destroy();
    System.out.println(idle.onExit().get().exitValue());
    Report.value("absent", () -> new ProcessBuilder("./absent").start());
  }

  public static void main(String[] arguments) throws Exception {
    mappings();
    sockets();
    children();
  }
}

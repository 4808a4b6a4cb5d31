import java.awt.Color;
import java.awt.Font;
import java.awt.RenderingHints;
import java.awt.image.BufferedImage;
import java.io.*;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.rmi.server.RMIServerSocketFactory;
import java.security.KeyStore;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.spi.ToolProvider;
import javax.imageio.ImageIO;
import javax.management.ObjectName;
import javax.management.remote.*;
import javax.net.ssl.*;
import jdk.jshell.JShell;

/** The JDK beyond java.base: Java 2D, image codecs, Swing, TLS, JMX over RMI, JShell, javadoc and jdeps. */
public class Platform {
    static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    static void draw() throws IOException {
        BufferedImage image = new BufferedImage(300, 200, BufferedImage.TYPE_INT_RGB);
        var graphics = image.createGraphics();
        graphics.setRenderingHint(RenderingHints.KEY_ANTIALIASING, RenderingHints.VALUE_ANTIALIAS_ON);
        graphics.setPaint(new java.awt.GradientPaint(0, 0, Color.RED, 300, 200, Color.BLUE));
        graphics.fillOval(10, 10, 280, 180);
        var label = new javax.swing.JLabel("<html><b>Swing</b> draws <i>this</i>");
        label.setFont(new Font(Font.SERIF, Font.PLAIN, 24));
        label.setSize(300, 200);
        label.paint(graphics);
        var gray = new java.awt.image.ColorConvertOp(
                java.awt.color.ColorSpace.getInstance(java.awt.color.ColorSpace.CS_GRAY), null);
        ImageIO.write(image, "jpg", new File("picture.jpg"));
        ImageIO.write(gray.filter(ImageIO.read(new File("picture.jpg")), null), "png", new File("gray.png"));
    }

    static void tls() throws Exception {
        Path file = Files.createTempDirectory("keys").resolve("keys.p12");
        String secret = "for-this-test";
        new ProcessBuilder(System.getProperty("java.home") + "/bin/keytool", "-genkeypair", "-keyalg", "EC", "-dname",
                "CN=test", "-storepass", secret, "-keystore", file.toString()).start().waitFor();
        KeyStore store = KeyStore.getInstance(file.toFile(), secret.toCharArray());
        var keys = KeyManagerFactory.getInstance("PKIX");
        var trust = TrustManagerFactory.getInstance("PKIX");
        keys.init(store, secret.toCharArray());
        trust.init(store);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
        try (var server = context.getServerSocketFactory().createServerSocket(0, 1, LOOPBACK);
             var client = (SSLSocket) context.getSocketFactory().createSocket(LOOPBACK, server.getLocalPort())) {
            CompletableFuture.runAsync(() -> {
                try (var out = new ObjectOutputStream(server.accept().getOutputStream())) {
                    out.writeObject(Map.of("sent", java.time.LocalDate.of(2020, 2, 29)));
                } catch (IOException failure) {
                    throw new UncheckedIOException(failure);
                }
            });
            System.out.println(new ObjectInputStream(client.getInputStream()).readObject() + " "
                    + client.getSession().getCipherSuite());
        }
    }

    static void jmx() throws Exception {
        System.setProperty("java.rmi.server.hostname", LOOPBACK.getHostAddress());
        RMIServerSocketFactory sockets = port -> new java.net.ServerSocket(port, 0, LOOPBACK);
        var server = JMXConnectorServerFactory.newJMXConnectorServer(new JMXServiceURL("service:jmx:rmi://127.0.0.1"),
                Map.of("jmx.remote.rmi.server.socket.factory", sockets), ManagementFactory.getPlatformMBeanServer());
        server.start();
        try (var client = JMXConnectorFactory.connect(server.getAddress())) {
            System.out.println(client.getMBeanServerConnection()
                    .getAttribute(new ObjectName("java.lang:type=Runtime"), "SpecVersion"));
        }
        server.stop();
    }

    static void tool(String name, String... args) {
        System.out.println(name + " " + ToolProvider.findFirst(name).orElseThrow().run(System.out, System.err, args));
    }

    public static void main(String[] args) throws Exception {
        draw();
        tls();
        jmx();
        try (JShell shell = JShell.builder().executionEngine("local").build()) {
            shell.eval("record Pair(int a, String b) {}");
            System.out.println(shell.eval("new Pair(6 * 7, \"x\")").get(0).value());
        }
        tool("javadoc", "-quiet", "-notimestamp", "-private", "-Xdoclint:none", "-d", "docs", args[0]);
        tool("jdeps", "-summary", "--ignore-missing-deps", args[1]);
    }
}

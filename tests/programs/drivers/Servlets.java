import java.net.URI;
import java.net.http.*;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.catalina.startup.Tomcat;

/** Has Tomcat compile and serve a JSP, reloads the application, and asks again. */
public class Servlets {
    public static void main(String[] args) throws Exception {
        Path base = Files.createTempDirectory("tomcat"), site = Files.createDirectory(base.resolve("site"));
        Files.writeString(site.resolve("index.jsp"), """
                <%! static int visits; %>visit <%= ++visits %>: ${param.n * 2} ${[3, 1, 2].stream().sorted().toList()}""");
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(base.toString());
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        var application = tomcat.addWebapp("", site.toString());
        tomcat.start();
        HttpClient client = HttpClient.newHttpClient();
        for (int n = 0; n < 60; n++) {
            if (n % 20 == 19) application.reload();
            URI page = URI.create("http://127.0.0.1:" + tomcat.getConnector().getLocalPort() + "/?n=" + n);
            var response = client.send(HttpRequest.newBuilder(page).build(), HttpResponse.BodyHandlers.ofString());
            if (response.statusCode() != 200) throw new IllegalStateException(response.body());
            System.out.println(response.body());
        }
        tomcat.stop();
    }
}

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.imageio.ImageIO;
import net.sourceforge.plantuml.SourceStringReader;

/** Draws a diagram with PlantUML, and keeps only the pixels: its own file also names the VM. */
public class Diagram {
    public static void main(String[] args) throws Exception {
        File drawn = File.createTempFile("diagram", ".png");
        System.out.println(new SourceStringReader(Files.readString(Path.of(args[0]))).outputImage(drawn).getDescription());
        ImageIO.write(ImageIO.read(drawn), "png", new File("diagram.png"));
    }
}

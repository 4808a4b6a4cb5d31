import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** "write FIRST COUNT FOLDER" writes the programs of those seeds; "run FIRST COUNT" prints their digests. */
public final class RandomPrograms {
    public static void main(String[] args) throws IOException, ReflectiveOperationException {
        int first = Integer.parseInt(args[1]), end = first + Integer.parseInt(args[2]);
        System.out.println(System.getProperty("java.vm.name"));
        if (args[0].equals("write")) Files.writeString(Path.of(args[3], "Common.java"), CommonSource.TEXT);
        for (int seed = first; seed < end; seed++) {
            String name = "Program" + seed;
            if (args[0].equals("write")) {
                Files.writeString(Path.of(args[3], name + ".java"), ProgramWriter.write(name, seed));
            } else {
                System.out.println(name + " " + Class.forName(name).getMethod("run").invoke(null));
            }
        }
    }
}

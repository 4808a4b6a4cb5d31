import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Date;
import java.util.TimeZone;
import org.eclipse.jgit.lib.PersonIdent;

/** Commits, packs and blames with JGit. */
public class Git {
    public static void main(String[] args) throws Exception {
        Path folder = Files.createTempDirectory("repository");
        System.setProperty("user.home", System.getProperty("java.io.tmpdir"));
        var author = new PersonIdent("A", "a@example.org", new Date(0), TimeZone.getTimeZone("UTC"));
        try (var git = org.eclipse.jgit.api.Git.init().setDirectory(folder.toFile()).call()) {
            String text = "";
            for (int i = 0; i < 40; i++) {
                Files.writeString(folder.resolve("log.txt"), text += ("line " + i + "\n").repeat(30));
                git.add().addFilepattern(".").call();
                git.commit().setAuthor(author).setCommitter(author).setMessage("step " + i).call();
            }
            git.gc().call();
            System.out.println(git.blame().setFilePath("log.txt").call().getSourceCommit(600).name());
        }
    }
}

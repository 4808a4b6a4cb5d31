import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.reflect.Method;
import java.util.Arrays;
import jdk.jfr.Configuration;
import jdk.jfr.Recording;

/**
 * Repeats a program in one JVM, in spells with and without a recording of the `profile` settings, and prints the median
 * ratio of a pair of spells. Two processes differ by far more than a recording costs, since each compiles its own code.
 * Usage: RecorderCost WARM_SECONDS PAIRS MAIN [ARGUMENT...]
 */
public class RecorderCost {
    // Long enough to take in a flush and the periodic events, which come once a second.
    private static final double SPELL_SECONDS = 1;

    private static Method main;
    private static String[] arguments;

    private static double nanosecondsPerRound(double seconds) throws Exception {
        long start = System.nanoTime(), elapsed;
        int rounds = 0;
        do {
            main.invoke(null, (Object) arguments.clone());
            rounds++;
            elapsed = System.nanoTime() - start;
        } while (elapsed < seconds * 1e9);
        return (double) elapsed / rounds;
    }

    private static double whileRecording(double seconds) throws Exception {
        try (Recording recording = new Recording(Configuration.getConfiguration("profile"))) {
            recording.start();
            return nanosecondsPerRound(seconds);
        }
    }

    public static void main(String[] args) throws Exception {
        main = Class.forName(args[2]).getMethod("main", String[].class);
        main.setAccessible(true);
        arguments = Arrays.copyOfRange(args, 3, args.length);
        PrintStream out = System.out;
        System.setOut(new PrintStream(OutputStream.nullOutputStream()));
        whileRecording(Double.parseDouble(args[0]));

        double[] ratios = new double[Integer.parseInt(args[1])];
        for (int pair = 0; pair < ratios.length; pair++) {
            // The order alternates, so that a program that still gets faster favours neither.
            if (pair % 2 == 0) {
                ratios[pair] = whileRecording(SPELL_SECONDS) / nanosecondsPerRound(SPELL_SECONDS);
            } else {
                double without = nanosecondsPerRound(SPELL_SECONDS);
                ratios[pair] = whileRecording(SPELL_SECONDS) / without;
            }
        }
        Arrays.sort(ratios);
        int count = ratios.length;
        out.printf("%s: median %.3f, quartiles %.3f and %.3f%n", args[2],
                (ratios[(count - 1) / 2] + ratios[count / 2]) / 2, ratios[count / 4], ratios[count * 3 / 4]);
        System.exit(0);
    }
}

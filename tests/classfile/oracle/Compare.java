// Compares vm/classfile with the HotSpot that runs this program.
//
// Usage: Compare JUDGE COMPARISON COUNT SEED SOURCE...    (for sources, see Corpus)
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.BiFunction;

final class Compare {
  /** Errors of deriving a class from its supertypes, which is for the class loader to do. */
  private static final Set<String> LOADER_ERRORS =
      Set.of("IllegalAccessError", "IncompatibleClassChangeError", "ClassCircularityError", "LinkageError", "SecurityException");

  private final Corpus corpus;
  private final Judge judge;
  private final int count;
  private final Random random;
  private final Tally tally = new Tally();

  private Compare(String[] arguments) throws IOException {
    corpus = new Corpus(List.of(arguments).subList(4, arguments.length));
    judge = new Judge(arguments[0], corpus);
    count = Integer.parseInt(arguments[2]);
    random = new Random(Long.parseLong(arguments[3]));
  }

  public static void main(String[] arguments) throws Exception {
    Compare compare = new Compare(arguments);
    switch (arguments[1]) {
      case "intact" -> compare.intactClasses();
      case "damaged" -> compare.mutants(Mutations::damage);
      case "edited" -> compare.mutants(Mutations::edit);
      case "crafted" -> compare.craftedClasses();
      case "hostile" -> HostileClasses.check(compare.judge, compare.tally);
      case "null_pointers" -> new NullPointerMessages().compare(compare.sample(), compare.corpus, compare.judge, compare.tally);
      case "subroutines" -> SubroutinePrograms.compare(compare.count, compare.random, compare.judge, compare.tally);
      default -> throw new IllegalArgumentException("Unknown comparison " + arguments[1]);
    }
    System.exit(compare.tally.finish() && compare.judge.dismiss() ? 0 : 1);
  }

  private List<String> sample() {
    List<String> names = new ArrayList<>(corpus.classes.keySet());
    Collections.shuffle(names, random);
    return names.subList(0, Math.min(count, names.size()));
  }

  /** Each must pass, with reference maps that agree with its frames, unless HotSpot too misses a class. */
  private void intactClasses() throws IOException {
    for (String name : sample()) {
      Verdict ours = judge.judgeInItsPackage(corpus.classes.get(name));
      if (ours.isAccepted()) {
        tally.agree(ours.phase().equals("map") ? "verified" : "parsed, and left to the old verifier");
      } else if (ours.error().equals("NoClassDefFoundError") && lacksDependency(name)) {
        tally.skip("parsed, but lacks a dependency");
      } else {
        tally.disagree(name, Verdict.OK, ours);
      }
    }
  }

  private boolean lacksDependency(String name) {
    try {
      FreshLoader.link(Class.forName(name.replace('/', '.'), false, corpus));
      return false;
    } catch (ClassNotFoundException | NoClassDefFoundError missing) {
      return true;
    }
  }

  private void mutants(BiFunction<byte[], Random, byte[]> mutation) throws IOException {
    final int largestOriginal = 20_000;
    List<String> originals = new ArrayList<>();
    for (String name : sample()) {
      byte[] bytes = corpus.classes.get(name);
      if (bytes.length <= largestOriginal && new FreshLoader(corpus).judge(bytes).isAccepted()) originals.add(name);
    }
    for (int number = 0; number < count; number++) {
      String name = originals.get(number % originals.size());
      compareVerdicts(name + " mutant " + number, mutation.apply(corpus.classes.get(name), random));
    }
  }

  private void craftedClasses() throws IOException {
    for (CraftedClasses.Case crafted : CraftedClasses.all()) {
      Verdict theirs = compareVerdicts(crafted.name(), crafted.bytes());
      if (!theirs.error().equals(crafted.error())) tally.disagree(crafted.name() + " on HotSpot", crafted.error(), theirs);
    }
  }

  private Verdict compareVerdicts(String subject, byte[] bytes) throws IOException {
    Verdict theirs = new FreshLoader(corpus).judge(bytes);
    Verdict ours = judge.judgeInIsolation(bytes);
    boolean isDefined = !ours.phase().equals("parse") && theirs.phase().equals("verify");
    boolean needsOldVerifier = ours.isAccepted() ? ours.phase().equals("define") : ours.phase().equals("verify") && bytes[7] == 50;
    if (ours.phase().equals("map") && !ours.isAccepted()) {
      tally.disagree(subject, "reference maps that agree with the frames", ours);
    } else if (LOADER_ERRORS.contains(theirs.error())) {
      tally.skip("refused by the class loader");
    } else if (isDefined && needsOldVerifier) {
      tally.agree("parsed, and left to the old verifier");
    } else if (ours.isAccepted() != theirs.isAccepted()) {
      tally.disagree(subject, theirs, ours);
    } else if (!ours.error().equals(theirs.error())) {
      tally.differInError();
    } else if (!theirs.loadedClasses().containsAll(ours.loadedClasses())) {
      tally.disagree(subject + " loads too much", theirs.loadedClasses(), ours.loadedClasses());
    } else {
      tally.agree(ours.error());
    }
    return theirs;
  }
}

// Counts the outcomes of a comparison, and shows the first disagreements.
import java.util.SortedMap;
import java.util.TreeMap;

final class Tally {
  private static final int MOST_SHOWN = 20;
  private static final double MOST_OTHER_ERRORS = 0.002;

  private final SortedMap<String, Integer> agreements = new TreeMap<>();
  private final SortedMap<String, Integer> skips = new TreeMap<>();
  private int disagreements;
  private int otherErrors;

  void agree(String outcome) {
    agreements.merge(outcome, 1, Integer::sum);
  }

  /** The case shows nothing either way. */
  void skip(String reason) {
    skips.merge(reason, 1, Integer::sum);
  }

  void disagree(String subject, Object expected, Object actual) {
    if (++disagreements <= MOST_SHOWN) System.out.printf("%s%n  expected: %s%n  actual:   %s%n", subject, expected, actual);
  }

  /** Both refuse the class. When it has several faults, which of them is met first may differ. */
  void differInError() {
    otherErrors++;
  }

  /** Prints the counts, and says whether most cases were compared, and those agreed. */
  boolean finish() {
    agreements.forEach((outcome, count) -> System.out.printf("%8d %s%n", count, outcome));
    skips.forEach((reason, count) -> System.out.printf("%8d not compared: %s%n", count, reason));
    System.out.printf("%8d refused with another error%n%8d disagreements%n", otherErrors, disagreements);
    int agreed = sum(agreements);
    return disagreements == 0 && agreed > sum(skips) && otherErrors <= MOST_OTHER_ERRORS * agreed;
  }

  private static int sum(SortedMap<String, Integer> counts) {
    return counts.values().stream().mapToInt(Integer::intValue).sum();
  }
}

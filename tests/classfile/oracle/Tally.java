// Counts the outcomes of a comparison, and shows the first disagreements.
import java.util.SortedMap;
import java.util.TreeMap;

final class Tally {
  private static final int MOST_SHOWN = 20;
  private static final double MOST_OTHER_ERRORS = 0.002;

  private final SortedMap<String, Integer> agreements = new TreeMap<>();
  private int disagreements;
  private int otherErrors;

  void agree(String outcome) {
    agreements.merge(outcome, 1, Integer::sum);
  }

  void disagree(String subject, Object expected, Object actual) {
    if (++disagreements <= MOST_SHOWN) System.out.printf("%s%n  expected: %s%n  actual:   %s%n", subject, expected, actual);
  }

  /** Both refuse the class. When it has several faults, which of them is met first may differ. */
  void differInError() {
    otherErrors++;
  }

  /** Prints the counts, and says whether there were cases and they agreed. */
  boolean finish() {
    agreements.forEach((outcome, count) -> System.out.printf("%8d %s%n", count, outcome));
    System.out.printf("%8d refused with another error%n%8d disagreements%n", otherErrors, disagreements);
    int agreed = agreements.values().stream().mapToInt(Integer::intValue).sum();
    return disagreements == 0 && agreed > 0 && otherErrors <= MOST_OTHER_ERRORS * agreed;
  }
}

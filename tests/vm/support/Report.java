// Prints what an expression gives or throws, for comparison with HotSpot.
import java.util.Arrays;

final class Report {
  interface Expression {
    Object evaluate() throws Throwable;
  }

  interface Statement {
    void run() throws Throwable;
  }

  static void value(String label, Expression expression) {
    System.out.println(label + ": " + outcome(expression, true));
  }

  static void effect(String label, Statement statement) {
    value(label, () -> {
      statement.run();
      return "done";
    });
  }

  // For errors whose wording is the VM's own.
  static void kind(String label, Expression expression) {
    System.out.println(label + ": " + outcome(expression, false));
  }

  private static String outcome(Expression expression, boolean withMessage) {
    try {
      String text = Arrays.deepToString(new Object[] {expression.evaluate()});
      return text.substring(1, text.length() - 1);
    } catch (Throwable thrown) {
      String text = "throws";
      for (; thrown != null; thrown = thrown.getCause()) text += " " + (withMessage ? thrown : thrown.getClass());
      return text.replaceAll("@(0x)?[0-9a-f]+", "@");
    }
  }
}

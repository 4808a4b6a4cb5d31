// Chains of StringBuilder calls, which the second tier compiles without the builder.
//
// Each chain first gets only arguments that such code takes. One unusual sort then makes it start again in the interpreter.
// options: -XX:-OmitStackTraceInFastThrow
// fermata: -Xbatch -XX:CompileThreshold=20 -XX:Tier4InvocationThreshold=100
// fermata: -Xbatch -XX:CompileThreshold=20 -XX:Tier4InvocationThreshold=100 -XX:-UseCompressedOops -XX:CollectEvery=50
import java.util.function.IntFunction;
import java.util.stream.LongStream;

public class BuilderChains {
  static final int USUAL_ROUNDS = 600, ROUNDS = 700;
  // Both sides of each step in the number of digits, and of bits.
  static final long[] EDGES = LongStream.concat(LongStream.iterate(1, power -> power * 10).limit(19), LongStream.range(0, 64).map(bit -> 1L << bit))
      .flatMap(power -> LongStream.of(power, power - 1, -power, 1 - power)).toArray();
  static final String LONG = "x".repeat(20_000);
  static int calls;

  static void test(String name, IntFunction<String> chain) {
    int digest = 0;
    for (int round = 0; round < ROUNDS; round++) {
      String result;
      try {
        result = chain.apply(round);
      } catch (RuntimeException e) {
        result = e.getClass().getName();
      }
      // A string with the wrong coder would have the right hash, but equal no other.
      if (!result.equals(new String(result.toCharArray()))) throw new AssertionError(result);
      digest = digest * 31 + result.hashCode();
    }
    System.out.println(name + " " + digest);
  }

  static <T> T later(int round, T usual, T unusual) {
    return round > USUAL_ROUNDS && round % 2 == 0 ? unusual : usual;
  }

  static String numbers(long number) { return new StringBuilder().append(number).append(' ').append((int) number).toString(); }

  static String afterNull(String text, int round) { return new StringBuilder("<").append(text).append(round).toString(); }

  static String fromNull(String text, int round) { return new StringBuilder(text).append(round).toString(); }

  static String withWideText(String text) { return new StringBuilder().append("é").append(text).toString(); }

  static String withLetter(char letter) { return new StringBuilder().append(letter).append("a text of more than thirty-two letters").toString(); }

  static String withLongText(String text) { return new StringBuilder().append(text).append(text).toString(); }

  static String withNothing(String text) { return new StringBuilder(text).append("").toString(); }

  static String withElement(int index) { return new StringBuilder().append(index).append(EDGES[index]).toString(); }

  static String withEffect(int divisor) { return new StringBuilder().append(calls++).append(7 / divisor).toString(); }

  public static void main(String[] args) {
    test("numbers", round -> numbers(EDGES[round % EDGES.length]));
    test("null appended", round -> afterNull(later(round, "text", null), round));
    test("null first", round -> fromNull(later(round, "text", null), round));
    test("wide text", round -> withWideText(later(round, "ÿ", "日本")));
    test("wide letter", round -> withLetter(later(round, (char) (round & 255), '\u0100')));
    test("long text", round -> withLongText(later(round, LONG.substring(0, 1 + 11 * round), LONG)));
    test("empty", round -> withNothing(later(round, "a", "")));
    test("bad index", round -> withElement(later(round, round % EDGES.length, -1)));
    test("effect", round -> withEffect(later(round, 2, 0)));
  }
}

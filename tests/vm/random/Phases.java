import java.util.List;

/** Writes conditions and values that keep to one outcome until the second tier has compiled their method. */
final class Phases {
    /** Of a program's 70 rounds. The first tier's code has been called often enough by then. */
    private static final int FIRST_SURPRISE = 18;

    private final Expressions expressions;

    Phases(Expressions expressions) {
        this.expressions = expressions;
    }

    int lateRound() {
        return expressions.between(FIRST_SURPRISE, 69);
    }

    /** True in one round at most, so it may guard what cuts a method short. */
    String once() {
        List<Expressions.Variable> counters = expressions.variablesOf("int").stream().filter(each -> each.name().startsWith("iLong")).toList();
        if (!counters.isEmpty() && !expressions.oneIn(4)) return expressions.pick(counters).name() + " == " + expressions.between(170, 249);
        return "round == " + lateRound();
    }

    String rare() {
        return switch (expressions.between(0, 4)) {
            case 0 -> "round >= " + lateRound();
            case 1 -> "round >= " + lateRound() + " && " + expressions.condition(0);
            default -> once();
        };
    }

    /** True often enough that the compiler sees both outcomes. */
    String frequent() {
        return "(" + varying() + " & " + expressions.pick("1", "3", "3") + ") == 0";
    }

    /** An int that differs from round to round, even if the random part is constant. */
    String varying() {
        return "(round + " + expressions.of("int", 0) + ")";
    }

    String value(Object early, Object late) {
        return "phased(round, " + lateRound() + ", " + early + ", " + late + ")";
    }

    /** Zero in one late round, and never negative. */
    String onceZero() {
        return "(round ^ " + lateRound() + ")";
    }

    /** Below `early` at first, and later below `late`. */
    String index(int early, int late) {
        return "(" + varying() + " & 255) % " + value(early, late);
    }
}

import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Writes random expressions over the variables in scope. Unless they are tame, many of them throw. */
final class Expressions {
    static final List<String> NUMBERS = List.of("int", "long", "float", "double");
    static final List<String> TYPES = List.of("int", "int", "int", "long", "float", "double", "Base", "int[]");

    record Variable(String type, String name, boolean isAssignable) {}

    record Callee(String type, String name, List<String> parameters, int cost) {}

    final List<Variable> variables = new ArrayList<>();
    final List<Callee> callees = new ArrayList<>();
    /** How often the code being written runs, and about how many steps its method has taken so far. */
    int rounds = 1, cost;
    /** Tame expressions hardly ever throw, so a method runs to its end until Phases decides otherwise. */
    boolean isTame;

    private final Random random;

    Expressions(Random random) {
        this.random = random;
    }

    @SafeVarargs
    final <T> T pick(T... choices) {
        return pick(List.of(choices));
    }

    <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    boolean oneIn(int odds) {
        return random.nextInt(odds) == 0;
    }

    int between(int first, int last) {
        return first + random.nextInt(last - first + 1);
    }

    List<Variable> variablesOf(String type) {
        return variables.stream().filter(each -> each.type.equals(type)).toList();
    }

    String of(String type, int depth) {
        if (depth <= 0 || oneIn(6)) return leaf(type);
        if (oneIn(12)) return "(" + condition(depth - 1) + " ? " + of(type, depth - 1) + " : " + of(type, depth - 1) + ")";
        if (oneIn(7)) return call(type, depth - 1);
        return switch (type) {
            case "int" -> oneIn(3) ? integerFromElsewhere(depth - 1) : integer(type, depth - 1);
            case "long" -> oneIn(4) ? longFromElsewhere(depth - 1) : integer(type, depth - 1);
            case "Base" -> object(depth - 1);
            case "int[]" -> oneIn(2) ? "grid[" + index(depth - 1) + "]" : "(new int[" + length(depth - 1) + "])";
            default -> real(type, depth - 1);
        };
    }

    String condition(int depth) {
        String type = pick(NUMBERS);
        return switch (random.nextInt(depth > 0 ? 10 : 7)) {
            case 0 -> of("Base", depth) + " instanceof " + pick("Left", "Right", "Last", "Marked");
            case 1 -> of("Base", depth) + pick(" == ", " != ") + pick("null", leaf("Base"));
            case 7 -> "!(" + condition(depth - 1) + ")";
            case 8, 9 -> "(" + condition(depth - 1) + pick(" && ", " || ", " ^ ") + condition(depth - 1) + ")";
            default -> of(type, depth) + pick(" < ", " <= ", " > ", " >= ", " == ", " != ") + of(type, depth);
        };
    }

    /** Mostly within the arrays, which have 16 elements or more. */
    String index(int depth) {
        List<Variable> counters = variables.stream().filter(each -> each.name.startsWith("i")).toList();
        if (!counters.isEmpty() && oneIn(2)) return pick(counters).name + (isTame ? " & 15" : pick("", "", "", " + 1", " - 1", " & 15"));
        return "(" + of("int", depth) + (!isTame && oneIn(20) ? " % 19)" : " & 15)");
    }

    /** What may stand left of an assignment. */
    String place(String type, int depth) {
        List<Variable> own = variables.stream().filter(each -> each.type.equals(type) && each.isAssignable).toList();
        if (!own.isEmpty() && !oneIn(3)) return pick(own).name;
        return switch (type) {
            case "int" -> pick("count", "shared", of("Base", depth) + ".number", of("int[]", depth) + "[" + index(depth) + "]");
            case "long" -> pick("total", of("Base", depth) + ".wide", "longs[" + index(depth) + "]");
            case "float" -> "floats[" + index(depth) + "]";
            case "double" -> pick(of("Base", depth) + ".real", "doubles[" + index(depth) + "]");
            case "Base" -> pick("bases[" + index(depth) + "]", of("Base", depth) + ".next", (isTame ? "bases[" : "lefts[") + index(depth) + "]");
            default -> "grid[" + index(depth) + "]";
        };
    }

    private String leaf(String type) {
        List<Variable> own = variablesOf(type);
        return !own.isEmpty() && !oneIn(4) ? pick(own).name : constant(type);
    }

    String constant(String type) {
        return switch (type) {
            case "int" -> oneIn(2) ? "(" + (random.nextInt(40) - 6) + ")"
                    : pick("Integer.MIN_VALUE", "Integer.MAX_VALUE", "(-1)", "255", "65536", "1000", "(" + random.nextInt() + ")");
            case "long" -> oneIn(2) ? "(" + (random.nextInt(70) - 6) + "L)"
                    : pick("Long.MIN_VALUE", "Long.MAX_VALUE", "(-1L)", "0xffffffffL", "0x80000000L", "(" + random.nextLong() + "L)");
            case "float" -> pick("0f", "(-0f)", "1f", "0.1f", "(-2.5f)", "3e9f", "(-1e19f)", "Float.NaN", "Float.MIN_VALUE");
            case "double" -> pick("0d", "(-0d)", "1d", "0.3", "(-7.5)", "1e19", "(-3e9)", "Double.NaN", "Double.POSITIVE_INFINITY");
            case "Base" -> pick("FIXED", "current", "current");
            default -> pick("INTS", "grid[1]");
        };
    }

    private String call(String type, int depth) {
        List<Callee> cheap = callees.stream().filter(each -> each.type.equals(type) && cost + (long) each.cost * rounds < 4_000).toList();
        if (cheap.isEmpty()) return of(type, depth);
        Callee callee = pick(cheap);
        cost += callee.cost * rounds;
        return callee.name + "(" + String.join(", ", callee.parameters.stream().map(each -> of(each, depth - 1)).toList()) + ")";
    }

    private String length(int depth) {
        return "(" + of("int", depth) + (!isTame && oneIn(8) ? " % 40)" : " & 15) + 16");
    }

    private String integer(String type, int depth) {
        String left = of(type, depth), right = of(type, depth), box = type.equals("int") ? "Integer" : "Long";
        return switch (random.nextInt(12)) {
            case 0 -> "(" + left + pick(" << ", " >> ", " >>> ") + of("int", depth) + ")";
            case 1 -> "(" + left + pick(" / ", " % ") + pick("(" + right + " | 1)", isTame ? "(-3)" : constant(type), !isTame && oneIn(4) ? right : "7") + ")";
            case 2 -> "(" + pick("-", "~") + "(" + left + "))";
            case 3 -> "Math." + pick("min", "max") + "(" + left + ", " + right + ")";
            case 4 -> pick("Math.abs(" + left + ")", box + ".reverseBytes(" + left + ")", box + ".rotateLeft(" + left + ", " + of("int", depth) + ")");
            case 5 -> "((" + type + ") " + of(pick(NUMBERS), depth) + ")";
            case 6 -> place(type, depth);
            default -> "(" + left + pick(" + ", " + ", " - ", " * ", " & ", " | ", " ^ ") + right + ")";
        };
    }

    private String integerFromElsewhere(int depth) {
        return switch (random.nextInt(11)) {
            case 0 -> "((int) (" + pick("byte", "short", "char") + ") " + of(pick(NUMBERS), depth) + ")";
            case 1 -> "((int) " + pick("bytes", "chars", "shorts") + "[" + index(depth) + "])";
            case 2 -> pick("Integer", "Long") + pick(".bitCount(", ".numberOfLeadingZeros(", ".numberOfTrailingZeros(") + of("int", depth) + ")";
            case 3 -> "Long.compare(" + of("long", depth) + ", " + of("long", depth) + ")";
            case 4 -> of("int[]", depth) + ".length";
            case 5 -> isTame ? "round" : "((Marked) " + of("Base", depth) + ").mark(" + of("int", depth) + ")";
            case 6 -> "Float.floatToIntBits(" + of("float", depth) + ")";
            case 7 -> pick("(\"\" + %s).hashCode()", "TWICE.applyAsInt(%s)", "ATOMIC.addAndGet(%s)", "((int) CELL.getAndSet(INTS, 3, %s))").formatted(of("int", depth));
            default -> of("Base", depth) + (isTame ? ".late(" : pick(".step(", ".step(", ".late(")) + of("int", depth) + ")";
        };
    }

    private String longFromElsewhere(int depth) {
        return pick("Math.multiplyHigh(" + of("long", depth) + ", " + of("long", depth) + ")", "Double.doubleToLongBits(" + of("double", depth) + ")");
    }

    private String real(String type, int depth) {
        String left = of(type, depth);
        return switch (random.nextInt(8)) {
            case 0 -> "((" + type + ") " + of(pick(NUMBERS), depth) + ")";
            case 1 -> pick("(-(%s))", "Math.abs(%s)", "((" + type + ") Math.sqrt(%s))").formatted(left);
            case 2 -> place(type, depth);
            default -> "(" + left + pick(" + ", " - ", " * ", " / ", oneIn(4) ? " % " : " + ") + of(type, depth) + ")";
        };
    }

    private String object(int depth) {
        return switch (random.nextInt(8)) {
            case 0, 1 -> "((Base) new " + pick("Base", "Left", "Right", "Last") + "(" + of("int", depth) + ", " + of("Base", depth) + "))";
            case 2 -> !isTame && oneIn(3) ? "((Base) (" + pick("Left", "Right") + ") " + of("Base", depth) + ")" : leaf("Base");
            case 3 -> of("Base", depth) + ".next";
            default -> "bases[" + index(depth) + "]";
        };
    }
}

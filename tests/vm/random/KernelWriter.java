import java.util.List;

/** Writes a loop over primitive arrays that may be vectorized, or nearly so, and a method that feeds it fresh arrays. */
final class KernelWriter {
    private static final List<String> ELEMENTS = List.of("boolean", "byte", "byte", "char", "short", "int", "int", "int", "long", "long",
            "float", "float", "double", "double");
    /** Room on both sides for the largest offset, which is more than a vector of bytes. */
    private static final int MARGIN = 37;

    private final Expressions expressions;
    private final Phases phases;
    /** The elements of the arrays a and b, those of c, and the type that Java computes them in. */
    private final String element, third, computed;
    private final boolean hasOffsets;

    KernelWriter(Expressions expressions, Phases phases) {
        this.expressions = expressions;
        this.phases = phases;
        element = expressions.pick(ELEMENTS);
        computed = List.of("byte", "char", "short").contains(element) ? "int" : element;
        third = computed.equals("int") && expressions.oneIn(2) ? expressions.pick("byte", "char", "short", "int")
                : !element.equals("boolean") && expressions.oneIn(8) ? "int" : element;
        hasOffsets = !expressions.oneIn(3);
    }

    /** The method of that name takes no arguments. */
    String write(String name) {
        return kernel(name + "Loop") + driver(name);
    }

    private boolean isReal() {
        return computed.equals("float") || computed.equals("double");
    }

    private String kernel(String name) {
        String sumType = computed.equals("int") && expressions.oneIn(3) ? "long" : computed;
        StringBuilder body = new StringBuilder();
        for (int left = expressions.pick(1, 1, 1, 2, 3); left > 0; left--) body.append(expressions.oneIn(4) ? reduction() : store()).append('\n');
        String header = expressions.pick("i = F; i < end; i++", "i = F; i < end; i++", "i = from; i < end; i++", "i = from; i <= end - 1; i++",
                "i = F; i <= end; i++", hasOffsets ? "i = F; i < a.length - F; i++" : "i = 0; i < a.length; i++",
                expressions.pick("i = end - 1; i >= from; i--", "i = from; i < end; i += 2", "i = from; i != end; i++"));
        String loop = "for (" + header.replace("F", hasOffsets ? "" + MARGIN : "0") + ") {\n" + body + "}";
        // A handler in the same method sees the counter and the sum as they were in the round that failed.
        boolean catches = expressions.oneIn(4);
        return """
            static void %s(%s[] a, %2$s[] b, %s[] c, int from, int end, int k, %s x) {
            %s sum = x; int i = -1;
            %s
            note(sum);%s
            }
            """.formatted(name, element, third, computed, sumType, catches ? "try { " + loop + " } catch (RuntimeException e) { note(e); }" : loop,
                catches || expressions.oneIn(3) ? " note(i);" : "");
    }

    private String driver(String name) {
        int salt = expressions.between(0, 100), margin = hasOffsets ? MARGIN : 0;
        String sharing = expressions.pick("false", "true", "round % 3 == 0", "round >= " + phases.lateRound());
        String distance = expressions.pick("round - 35", "35 - round", "round % 7 - 3", "round % 19 - 9", "round % 9", phases.value(0, "round % 11 - 5"));
        String[] sizes = {"size", "size", "size"};
        // Late, because a compiler that has seen a failure leaves the checks in the loop.
        if (expressions.oneIn(2)) sizes[expressions.between(0, 2)] = "(round > " + expressions.between(50, 66) + " ? size * 2 / 3 : size)";
        String from = expressions.pick("" + margin, margin + " + n % 5 * n / 8", "round == 68 ? -1 : " + margin);
        return """
            static void %s() {
            int n = length(round, %d), size = n + %d, at = start(round, %2$d);
            %s[] a = Arrays.copyOfRange(ALL_%4$s, at, at + %s), b = %s ? a : Arrays.copyOfRange(ALL_%4$s, at + 9, at + 9 + %s);
            %s[] c = Arrays.copyOfRange(ALL_%8$s, at + 50, at + 50 + %s);
            try { %1$sLoop(a, b, c, %s, n + %d, %s, ALL_%s[at + 3]); } catch (RuntimeException e) { note(e); }
            note(a); if (b != a) note(b);
            }
            """.formatted(name, salt, 2 * margin + 1, element, sizes[0], sharing, sizes[1], third, sizes[2], from, margin, distance, computed);
    }

    private String index() {
        if (!hasOffsets || expressions.oneIn(2)) return "[i]";
        int distance = expressions.oneIn(2) ? expressions.between(1, 4) : expressions.pick(7, 8, 9, 15, 16, 17, 31, 32, 33);
        return "[i" + expressions.pick(" + k", " + k", " - k", " + k - 1", " + k + 1", " + " + distance, " - " + distance) + "]";
    }

    private String store() {
        String target = expressions.pick("a", "a", "b") + index();
        if (expressions.oneIn(3)) return target + " " + operator() + "= " + value(expressions.between(0, 1)) + ";";
        return target + " = (" + element + ") (" + value(expressions.pick(0, 1, 1, 2, 2, 3)) + ");";
    }

    private String reduction() {
        String value = value(expressions.between(0, 2));
        if (!element.equals("boolean") && expressions.oneIn(5)) {
            return expressions.pick("sum = Math.min(sum, %s);", "sum = Math.max(sum, %s);", "sum = sum * 31 + %s;", "sum = %s - sum;").formatted(value);
        }
        String use = expressions.oneIn(8) ? " a[i] = (" + element + ") sum;" : "";
        return "sum " + (element.equals("boolean") || expressions.oneIn(2) ? operator() : "+") + "= " + value + ";" + use;
    }

    private String operator() {
        if (element.equals("boolean")) return expressions.pick("&", "|", "^");
        return isReal() ? expressions.pick("+", "-", "*", "/") : expressions.pick("+", "+", "-", "*", "&", "|", "^");
    }

    private String load() {
        return expressions.pick("a", "b", "b", "c", "c") + index();
    }

    private String invariant() {
        if (element.equals("boolean")) return expressions.pick("x", "true");
        return expressions.oneIn(10) ? expressions.pick("i", "b[from]") : expressions.pick("x", "x", expressions.constant(computed));
    }

    private String value(int depth) {
        if (depth == 0) return expressions.oneIn(10) ? invariant() : load();
        String left = value(depth - 1), right = expressions.oneIn(3) ? invariant() : value(depth - 1);
        return switch (element.equals("boolean") ? -1 : expressions.between(0, 9)) {
            case 0 -> "Math." + expressions.pick("min", "max") + "(" + left + ", " + right + ")";
            case 1 -> expressions.pick("Math.abs(%s)", "(-%s)", isReal() ? "(-%s)" : "(~%s)").formatted(left);
            case 2, 3 -> isReal() ? "((" + computed + ") Math.sqrt(" + left + "))" : "(" + left + expressions.pick(" << ", " >> ", " >>> ")
                    + expressions.pick("k", "x", "1", "" + expressions.between(2, 17), "" + expressions.between(30, 66), load()) + ")";
            case 4 -> isReal() ? "(" + left + " * " + right + " + " + load() + ")"
                    : expressions.pick("(%s & 255)", "((byte) %s)", "((short) %s)", "((char) %s)", "(%s / 7)", "(%s / (x | 1))").formatted(left);
            default -> expressions.pick("(%1$s %2$s %3$s)", "(%3$s %2$s %1$s)").formatted(left, operator(), right);
        };
    }
}

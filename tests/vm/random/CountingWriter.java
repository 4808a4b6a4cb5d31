/**
 * Writes a short counted loop that may be unrolled, with checks that follow its counter, and a method that feeds it. Some
 * counters run up against the ends of an int, and in late rounds some checks fail part of the way through.
 */
final class CountingWriter {
    private static final int SIZE = 700;

    private final Expressions expressions;
    private final Phases phases;
    private final int step;
    /** What the counter is ahead of a small number by. The loop calls it `base`. */
    private final String base;

    CountingWriter(Expressions expressions, Phases phases) {
        this.expressions = expressions;
        this.phases = phases;
        step = expressions.pick(1, 1, 1, 1, 2, 3, -1, -1, -2);
        base = expressions.pick("0", "0", "0", "-40", "Integer.MAX_VALUE - n - 3", "Integer.MIN_VALUE + 3", "round * 0x9e3779b9 >> 1");
    }

    /** The method of that name takes no arguments. */
    String write(String name) {
        StringBuilder body = new StringBuilder();
        for (int left = expressions.pick(1, 1, 2, 2, 3); left > 0; left--) body.append(statement()).append('\n');
        String header = step > 0 ? expressions.pick("i = base; i < end", "i = base; i <= end", "i = base; end > i")
                : expressions.pick("i = end; i > base", "i = end; i >= base");
        String loop = "for (" + header + "; i += " + step + ") {\n" + body + "}";
        if (expressions.oneIn(3)) loop = "try { " + loop + " } catch (RuntimeException e) { note(e); }";
        String size = expressions.oneIn(2) ? "" + SIZE : phases.value(SIZE, expressions.between(20, 120));
        String shift = expressions.pick("0", "round % 5", phases.value(2, -expressions.between(1, 9)), phases.value(0, "Integer.MAX_VALUE - 30"));
        return """
            static void %sLoop(int[] a, byte[] b, Object[] c, String s, java.nio.ByteBuffer buffer, Cell cell, int base, int end, int k, int x) {
            long sum = x; int i = -1, other = k;
            %s
            note(sum); note(other); note(i);
            }
            static void %1$s() {
            int n = 70 + length(round, %d) %% 97, size = %s, at = start(round, %3$d), base = %s;
            int[] a = Arrays.copyOfRange(ALL_int, at, at + size); byte[] b = Arrays.copyOfRange(ALL_byte, at, at + size);
            Object[] c = new Object[size]; Cell cell = new Cell(round);
            try {
            %1$sLoop(a, b, c, new String(b, %d, 0, size), java.nio.ByteBuffer.wrap(b), cell, base, base + n, %s, a[round %% 19]);
            } catch (RuntimeException e) { note(e); }
            note(a); note(b); note(c); note(cell);
            }
            """.formatted(name, loop, expressions.between(0, 100), size, base, expressions.pick(0, 0, 1), shift);
    }

    private String index() {
        String count = base.equals("0") ? "i" : "(i - base)";
        return expressions.pick("%s", "%s", "%s + k", "%s + 1", "%s * 3 + k", "(%s << 2) + 1", "200 - %s", "k + 400 - 2 * %s", "%s + %1$s",
                "%s * 65536 * 65536 + 2", "(%s & 63)").formatted(count);
    }

    private String value() {
        return expressions.pick("a[%s]", "a[%s]", "b[%s]", "s.charAt(%s)", "buffer.get(%s)", "buffer.getShort(%s)", "Objects.checkIndex(%s, a.length)",
                "(%s)", "(int) ((long) (%s) + x >> 8)", "(int) (((long) (i + k) << 2) + sum >>> 31)", "other", "cell.i").formatted(index());
    }

    private String bound() {
        return expressions.pick("%s < 0 || %1$s >= a.length", "%s >= b.length || %1$s < 0", "%s < -3 || %1$s > 650", "%s > 900 || %1$s <= 1",
                "%s >= a.length", "b.length - (%s) < 4", "k > %s + 9", "%s < 0 || 1000 / (k + 5) == 0 || %1$s > 999").formatted(index());
    }

    private String statement() {
        return switch (expressions.between(0, 11)) {
            case 0 -> "a[" + index() + "] = " + value() + " + i;";
            case 1 -> "b[" + index() + "] ^= " + value() + ";";
            case 2 -> "c[" + index() + "] = (i & 2) == 0 ? cell : s;";
            case 3 -> "if (" + value() + " == x) " + expressions.pick("break;", "{ note(i); return; }", "continue;");
            case 4 -> "if (" + value() + " < x) other += " + value() + "; else sum--;";
            case 5 -> "if (" + bound() + ") " + expressions.pick("break;", "throw new Quiet(i);", "other++;");
            case 6 -> expressions.pick("buffer.putShort((short) i);", "buffer.putInt(%s, other);", "other += buffer.get();").formatted(index());
            case 7 -> "{ int old = other; other = cell.i; cell.i = old + " + value() + "; }";
            case 8 -> "if (" + expressions.pick("k >= 0", "k < 4", "x > -2000000000", "k - 3 != x", "s instanceof Comparable", "a != null && k != 1")
                    + ") other ^= " + value() + "; else sum++;";
            default -> "sum = " + expressions.pick("sum + ", "sum * 31 + ", "sum ^ ") + value() + ";";
        };
    }
}

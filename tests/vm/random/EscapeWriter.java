/**
 * Writes a method that does nothing but make, link, swap and lock a few objects. They meet at merges and round loops,
 * and escape on ways that are taken now and then. Among other statements, most objects would always escape.
 */
final class EscapeWriter {
    private final Expressions expressions;
    private final Phases phases;
    private final StringBuilder text = new StringBuilder();
    private final int links;
    /** Each method has only some kinds of statement, or one of them would spoil every object. */
    private final int[] kinds;
    private int names, loops;

    EscapeWriter(Expressions expressions, Phases phases) {
        this.expressions = expressions;
        this.phases = phases;
        links = expressions.between(1, 4);
        kinds = new int[expressions.between(3, 9)];
        for (int i = 0; i < kinds.length; i++) kinds[i] = expressions.between(0, 13);
    }

    /** The method takes random bits, which decide its branches. */
    String write(String name) {
        line("static Object " + name + "(int bits) { long sum = 0;");
        for (int i = 0; i < links; i++) line("Link x" + i + " = " + (i > 0 && expressions.oneIn(3) ? "new Link(bits, x0)" : "new Link(bits + " + i + ")") + ";");
        line("int[] p = {bits, 1}, q = new int[2]; Link[] r = new Link[2]; Integer m = bits >> 23; Long n = (long) (bits & 255);");
        for (int left = expressions.between(2, 6); left > 0; left--) writeStatement(3);
        for (int i = 0; i < links; i++) if (!expressions.oneIn(3)) line("sum = sum * 31 + x" + i + ".sum();");
        if (expressions.oneIn(2)) line("sum += p[0] + 3 * p[1] + 5 * q[0] + 7 * q[1] + m + n;");
        line("if (" + phases.rare() + ") note(" + everything() + ");");
        line("note(sum); return " + expressions.pick("null", "null", seldom() + " ? " + link() + " : null") + "; }");
        return text.toString();
    }

    private void line(String line) {
        text.append(line).append('\n');
    }

    private String link() {
        return "x" + expressions.between(0, links - 1);
    }

    private String number() {
        return expressions.pick("bits", "(int) sum", link() + ".i", link() + ".b + 200", "7");
    }

    private String newLink() {
        return "new Link(" + number() + (expressions.oneIn(3) ? ", " + link() : "") + ")";
    }

    private String any() {
        return expressions.pick(link(), link(), link(), "p", "r", "m", "n");
    }

    private String everything() {
        return "new Object[] {" + link() + ", " + link() + ", " + any() + ", " + any() + "}";
    }

    private String someBits(int mask) {
        return "(bits >> " + expressions.between(0, 27) + " & " + mask + ")";
    }

    private String often() {
        return someBits(1) + " == 0";
    }

    private String seldom() {
        return someBits(expressions.pick(3, 7, 15)) + " == 0";
    }

    private void writeBlock(String opening, int depth, String closing) {
        line(opening);
        for (int left = expressions.between(1, 3); left > 0; left--) writeStatement(depth - 1);
        line(closing);
    }

    private void writeStatement(int depth) {
        switch (expressions.between(0, depth > 0 ? 12 : 5)) {
            case 0 -> line("if (" + seldom() + ") " + escape());
            case 1 -> line(expressions.pick(link() + ".i += " + number() + ";", link() + ".b -= " + number() + ";", "sum = sum * 31 + " + link() + ".sum();"));
            case 6 -> writeBlock("if (" + expressions.pick(often(), seldom()) + ") {", depth, "}");
            case 7 -> {
                writeBlock("if (" + often() + ") {", depth, "}");
                writeBlock("else {", depth, "}");
            }
            case 8, 9 -> {
                String i = "i" + names++;
                loops++;
                writeBlock("for (int %1$s = %2$s; %1$s < 4; %1$s++) { bits = bits * 69069 + 1;".formatted(i, someBits(3)), depth, "}");
                loops--;
            }
            case 12 -> writeChain();
            case 10 -> writeBlock("synchronized (" + link() + ") {", depth, "}");
            case 11 -> {
                String name = "e" + names++;
                writeBlock("try {", depth, "sum += " + failure() + "; } catch (RuntimeException " + name + ") {");
                writeBlock(expressions.pick("", "", "note(" + name + ");"), 1, "}");
            }
            default -> line(simpleStatement());
        }
    }

    /** A short loop that starts with any object, and makes the next from the last. */
    private void writeChain() {
        String i = "i" + names++, x = link();
        if (expressions.oneIn(2)) line(expressions.pick("kept = " + x + ";", "if (kept instanceof Link) " + x + " = (Link) kept;"));
        line("for (int %1$s = %2$s; %1$s < 6; %1$s++) {".formatted(i, someBits(7)));
        line(expressions.pick("", "", x + ".b++;", "if (" + x + ".i % 7 == 0) break;", "if (" + x + ".i % 31 == 0) return null;", "if (" + phases.once() + ") note(" + x + ");"));
        line(x + " = new Link(" + x + ".sum() * 3 + " + i + ");");
        line(expressions.pick("", "", "if (" + x + ".i % 5 == 0) break;", "sum += q[" + x + ".i & 1];") + " }");
    }

    private String simpleStatement() {
        String x = link(), y = link();
        return switch (kinds[expressions.between(0, kinds.length - 1)]) {
            case 0, 1 -> x + " = " + newLink() + ";";
            case 2 -> expressions.pick(x + " = " + y + ";", "{ Link t = %1$s; %1$s = %2$s; %2$s = t; }".formatted(x, y), x + " = " + y + ".plus(" + x + ");",
                    x + " = " + y + ".copy();");
            case 3 -> x + ".next = " + expressions.pick(y, y, newLink(), "null") + ";";
            case 4 -> expressions.pick("if (%2$s.next != null) %1$s = %2$s.next;", "if (%1$s.next != null) %1$s.next.i += %2$s.b;").formatted(x, y);
            case 5 -> "sum = sum * 2 + (" + x + expressions.pick(" == " + y, ".next == " + y, " == kept", " != r[0]", ".other instanceof int[]") + " ? 1 : 0);";
            case 6 -> expressions.pick("p = new int[] {p[1], q[0] + " + number() + "};", "{ int[] t = p; p = q; q = t; }", "q[1] += p[0]++;", "q = p;",
                    x + ".other = p;", "if (" + seldom() + ") p[" + someBits(1) + "]++;");
            case 7 -> expressions.pick("r[0] = " + x + ";", "r = new Link[] {" + x + ", r[0]};", "if (r[1] != null) " + x + " = r[1];", x + ".other = r;");
            case 8 -> expressions.pick("m += " + someBits(63) + ";", "n -= m;", "m = " + x + ".b + 100;", x + ".other = m;", "sum += " + x + ".other == m ? 1 : 0;",
                    "if (" + seldom() + ") sum += m == Integer.valueOf(m) ? 1 : 0;");
            case 9 -> "sum += " + x + ".add(" + number() + ");";
            case 10 -> loops > 0 ? "if (" + seldom() + ") " + expressions.pick("break;", "continue;") : "if (" + phases.rare() + ") note(" + everything() + ");";
            case 11, 12 -> shortLived();
            default -> "if (kept instanceof Link) ((Link) kept).i += 3; if (" + phases.once() + ") note(" + any() + ");";
        };
    }

    /** An object that meets null, an old object or its escaped self, and is used only just afterwards. */
    private String shortLived() {
        String start = expressions.pick(newLink() + "; if (" + seldom() + ") sum += touch(t, 3);", seldom() + " ? null : " + newLink() + ";",
                often() + " ? " + link() + " : " + newLink() + ";", seldom() + " ? null : " + often() + " ? new Link(1) : " + link() + ";");
        String use = expressions.pick("sum += t.add(bits);", "if (" + often() + ") t.b++; else sum -= t.i; sum += t.sum();", "m += t.b; sum += q[t.i & 1];",
                "if (" + seldom() + ") return null; sum += t.i;", "if (" + phases.once() + ") note(t); sum ^= t.i;", link() + " = new Link(t.i);",
                "switch " + someBits(7) + " { case 0: t.i++; case 1: sum++; break; case 2: t.b--; case 3: sum *= 3; case 4: sum += t.sum(); }");
        return "{ Link t = " + start + " if (t != null) { " + use + " } }";
    }

    private String escape() {
        return expressions.pick("kept = " + any() + ";", "note(" + any() + ");", "note(" + everything() + ");", "sum += touch(" + link() + ", 3);",
                "{ count++; kept = " + link() + "; }", "{ note(sum); return " + any() + "; }");
    }

    private String failure() {
        return expressions.pick(link() + ".next.i", "100 / " + someBits(3), "p[" + someBits(3) + "]", link() + ".divide(" + someBits(3) + ")",
                "((Link) " + link() + ".other).i", "failAtZero(" + someBits(3) + ")");
    }
}

/** Writes what the compiler replaces with code of its own: small diamonds, and calls of certain methods of the JDK. */
final class IntrinsicWriter {
    private static final String[] ARRAYS = {"bytes", "chars", "shorts", "INTS", "longs", "floats", "doubles"};
    private static final String[] SOURCES = {"ALL_byte", "ALL_char", "ALL_short", "ALL_int", "ALL_long", "ALL_float", "ALL_double"};

    private final ProgramWriter program;
    private final Expressions expressions;
    private final Phases phases;

    IntrinsicWriter(ProgramWriter program, Expressions expressions, Phases phases) {
        this.program = program;
        this.expressions = expressions;
        this.phases = phases;
    }

    void writeStatement() {
        program.line(switch (expressions.between(0, 11)) {
            case 0, 1 -> arrayCopy();
            case 2 -> stringComparison();
            case 3, 4 -> exactArithmetic();
            case 5 -> expressions.oneIn(2) ? callerSensitiveCall()
                    : "note(Math.pow(" + expressions.pick(program.any("double"), "ALL_double[HALF + round]") + ", 2));";
            case 6 -> classQuestion();
            case 7 -> predicate();
            default -> diamond();
        });
    }

    /** The operands come from the tables, so that both sides are taken and reals are at times unordered. */
    private String diamond() {
        String compared = expressions.pick(Expressions.NUMBERS), type = expressions.pick(Expressions.TYPES), name = program.newName("d");
        String left = name + "Left", right = name + "Right", element = "ALL_" + compared + "[HALF + (%s & 255)]";
        String operands = "%s %s = %s, %s = %s; ".formatted(compared, left, element.formatted(phases.varying()), right,
                expressions.pick(element.formatted("round * 3"), expressions.constant(compared), "0"));
        String test = expressions.pick("%s", "%s", "!(%s)").formatted(left + expressions.pick(" < ", " <= ", " > ", " >= ", " == ", " != ") + right);
        String first = expressions.of(type, 0), second = expressions.of(type, 0);
        return operands + switch (expressions.between(0, 3)) {
            case 0 -> "note(%s ? %s : %s);".formatted(test, left, right);
            case 1 -> "if (%1$s) { %2$s %3$s = %4$s; %4$s = %5$s; %5$s = %3$s; } note(%4$s); note(%5$s);".formatted(test, compared, name, left, right);
            case 2 -> "if (%1$s) %2$s += 3; else %3$s = -%3$s; note(%2$s - %3$s);".formatted(test, left, right);
            default -> "note(%s ? %s : %s);".formatted(test, first, second);
        };
    }

    private String arrayCopy() {
        int type = expressions.between(0, ARRAYS.length - 1);
        String target = ARRAYS[type], source = expressions.pick(target, target, SOURCES[type]);
        String[] numbers = {"round % 5", "round % 7", expressions.pick("round % 11", "round % 11", "" + expressions.between(0, 10))};
        if (expressions.oneIn(2)) {
            int spoiled = expressions.between(0, 2);
            numbers[spoiled] = phases.value(numbers[spoiled], expressions.pick("-1", "round % 20", target + ".length", "Integer.MAX_VALUE"));
        } else if (expressions.oneIn(2)) {
            source = "new Object[] {%s, %s}[%s]".formatted(source, expressions.pick(expressions.pick(ARRAYS), "ALL_boolean", "bases", "FIXED", "null"),
                    phases.value(0, "round & 1"));
        }
        // Without the first copy, overlapping ones would soon make all elements equal.
        return "System.arraycopy(%s, round, %s, 0, 16); try { System.arraycopy(%s, %s, %2$s, %s, %s); } catch (RuntimeException e) { note(e); } note(%2$s);"
                .formatted(SOURCES[type], target, source, numbers[0], numbers[1], numbers[2]);
    }

    private String stringComparison() {
        String index = "(" + phases.varying() + " & 63)";
        return "note(" + expressions.pick("WORDS[" + index + "]", "WORDS[" + index + "]", "\"aaaaaaa\"") + ".equals(" + expressions.pick(
                "WORDS[" + index + " ^ round / 4 & 3]", "WORDS[" + index + " ^ " + phases.value(0, "round % 7") + "]",
                "THINGS[round & 7]", "\"" + "a".repeat(expressions.pick(0, 1, 3, 8, 16, 17)) + "\"") + "));";
    }

    private String classQuestion() {
        String kind = "KINDS[" + phases.varying() + " & 15]", wanted = expressions.pick(kind, kind, "Object[].class", "Die[].class", "Shape.class");
        String question = wanted + expressions.pick(".isInstance(THINGS[round & 7])", ".isAssignableFrom(KINDS[round / 3 & 15])");
        return expressions.pick("note(%s);", "if (%s) note(round);").formatted(question);
    }

    /** A boolean that is chosen in several steps, and then tested. It may be the same for long enough to become a guard. */
    private String predicate() {
        String name = program.newName("t"), steady = "!(" + phases.rare() + ")";
        String first = expressions.pick(steady, "round % 3 != 0"), second = expressions.pick(steady, "WORDS[round & 63].isEmpty()", "ALL_double[HALF + round] < 1");
        return "boolean %1$s = %2$s; if (%1$s) note(round); else note(%3$s);".formatted(name,
                expressions.pick("%s", "%s && %s", "%s || %s", "%1$s ? %2$s : !(%1$s)").formatted(first, second), expressions.pick(name, "7"));
    }

    private String exactArithmetic() {
        String type = expressions.pick("int", "long"), element = "ALL_" + type + "[HALF + round]";
        String left = expressions.pick(element, element + " >> " + phases.value(type.equals("int") ? 24 : 56, 0), expressions.of(type, 1));
        String right = expressions.pick("ALL_" + type + "[HALF + 99 - round]", phases.value(1, "-round"), expressions.constant(type));
        return "try { %s = Math.%sExact(%s, %s); } catch (ArithmeticException e) { note(e); }"
                .formatted(expressions.place(type, 0), expressions.pick("add", "subtract", "multiply"), left, right);
    }

    private String callerSensitiveCall() {
        return expressions.pick("note(ownClass().getName());",
                "note(MethodHandles.lookup().lookupClass().getName());",
                "note(java.security.AccessController.doPrivileged(new Action(" + program.cell() + ", " + phases.onceZero() + ")).i);");
    }
}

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
        program.line(switch (expressions.between(0, 14)) {
            case 0, 1 -> arrayCopy();
            case 2 -> stringComparison();
            case 3, 4 -> exactArithmetic();
            case 5 -> expressions.oneIn(2) ? callerSensitiveCall()
                    : "note(Math.pow(" + expressions.pick(program.any("double"), "ALL_double[HALF + round]") + ", 2));";
            case 6 -> classQuestion();
            case 7 -> predicate();
            case 8, 9 -> builderChain();
            case 10 -> expressions.oneIn(2) ? reflectedLength() : multiplicationNearPower();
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

    /** Most arguments have no effect. Some turn null, wide or out of range later. */
    private String builderChain() {
        StringBuilder chain = new StringBuilder("new StringBuilder(" + expressions.pick("", "", "\"key-\"", "WORDS[round & 63]") + ")");
        String name = program.newName("b");
        for (int count = expressions.between(0, 5); count > 0; count--) {
            chain.append(".append(").append(expressions.pick("round", "-round", "ALL_int[HALF + round]", "ALL_long[HALF + round]",
                    "ALL_long[HALF + round] >> round", "(char) (round + 150)", "ALL_char[HALF + round]", "':'", "\"\"", "\"some text\"",
                    "\"" + "a".repeat(40) + "\"", "WORDS[round & 7]", name, "current.number", "INTS[" + name + "Index]", "99 / " + name + "Index",
                    program.any("int"), expressions.of("long", 1))).append(")");
        }
        return "String %1$s = new String[] {\"plain\", null, \"\\u65e5\", \"\"}[%2$s]; int %1$sIndex = %3$s; try { note(%4$s.toString()); } catch (RuntimeException e) { note(e); }"
                .formatted(name, phases.value(0, "round & 3"), phases.value(3, "round % 50"), chain);
    }

    private String reflectedLength() {
        return "try { note(java.lang.reflect.Array.getLength(new Object[] {%s, bases, FIXED, null}[%s])); } catch (RuntimeException e) { note(e.getClass().getName()); }"
                .formatted(expressions.pick(ARRAYS), phases.value("round & 1", "round & 3"));
    }

    private String multiplicationNearPower() {
        int factor = (1 << expressions.between(1, 31)) + expressions.pick(1, -1);
        return "note(Math.%s(ALL_%s[HALF + round] * %d, %s)%s);".formatted(expressions.pick("min", "max"),
                expressions.pick("int", "long"), factor, expressions.constant("int"), expressions.pick("", " < 5"));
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

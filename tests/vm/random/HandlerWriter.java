/** Writes exception handlers, and code that throws at them either often or only after they have been compiled. */
final class HandlerWriter {
    private final ProgramWriter program;
    private final Expressions expressions;
    private final Phases phases;

    HandlerWriter(ProgramWriter program, Expressions expressions, Phases phases) {
        this.program = program;
        this.expressions = expressions;
        this.phases = phases;
    }

    void writeStatement(int depth) {
        if (depth <= 0) {
            program.line(failure(true));
        } else if (expressions.oneIn(5) && expressions.rounds <= 20) {
            writeRetry(depth);
        } else {
            program.line("try {");
            writeThrowingCode(depth, 2);
            writeCatches();
        }
    }

    /** The assignments on both sides of the failure give the handler different values by different ways. */
    private void writeThrowingCode(int depth, int layers) {
        if (layers > 0 && expressions.oneIn(2)) {
            writeLayer(depth, layers - 1);
            return;
        }
        writeAssignment();
        program.line(failure(expressions.oneIn(3)));
        program.writeBlock(depth);
        if (expressions.oneIn(2)) program.line(failure(expressions.oneIn(2)));
    }

    /** Something that the exception passes on its way. */
    private void writeLayer(int depth, int layers) {
        String name = program.newName("e");
        int kind = expressions.between(0, 7);
        program.line(switch (kind) {
            case 0, 1 -> "synchronized (" + expressions.pick("FIXED", "current", program.cell()) + ") {";
            case 2 -> "try (Resource " + name + " = new Resource(" + program.cell() + ", " + key(expressions.oneIn(2)) + ")) {";
            default -> "try {";
        });
        writeThrowingCode(depth, layers);
        if (kind > 2) {
            program.line(kind < 6 ? "} finally {" : "} catch (" + expressions.pick("Oops ", "RuntimeException ", "Throwable ") + name + ") {");
            writeAssignment();
        }
        if (kind == 5) program.line("if (" + phases.rare() + ") " + expressions.pick("throw READY;", program.exit()));
        if (kind >= 6) program.line("throw " + expressions.pick(name, name, exception()) + ";");
        program.line("}");
    }

    private void writeCatches() {
        String name = program.newName("e");
        if (expressions.oneIn(2)) {
            program.line("} catch (" + expressions.pick("Worse ", "Quiet ") + name + ") { note(" + name + ".code);");
            writeAssignment();
        }
        String types = expressions.pick("RuntimeException", "RuntimeException",
                "Oops | ArithmeticException | IndexOutOfBoundsException | NullPointerException");
        program.line("} catch (" + types + " " + name + ") {" + expressions.pick("", " note(" + name + ");", " note(" + name + " instanceof Oops);"));
        if (expressions.oneIn(2)) program.writeBlock(1);
        if (expressions.oneIn(4)) {
            program.line("} finally {");
            writeAssignment();
        }
        program.line("}");
    }

    /** Only the handler leads to the loop's back edge. */
    private void writeRetry(int depth) {
        String tries = program.newName("tries");
        program.line("for (int %1$s = 0; %1$s < 3; %1$s++) try {".formatted(tries));
        expressions.rounds *= 2;
        program.writeBlock(depth);
        expressions.rounds /= 2;
        program.line("failAtZero(Math.max(0, " + tries + " + " + expressions.pick("1 - round % 5", phases.value(1, -1)) + ")); break;");
        program.line("} catch (Oops " + program.newName("e") + ") {");
        writeAssignment();
        program.line("}");
    }

    private void writeAssignment() {
        String type = expressions.pick(Expressions.NUMBERS);
        program.line(expressions.place(type, 0) + " += " + expressions.of(type, 1) + ";");
    }

    /** Stack traces are too slow for loops. */
    private String exception() {
        String type = expressions.rounds > 2 ? "Quiet" : expressions.pick("Oops", "Worse", "Quiet");
        return expressions.oneIn(6) ? "READY" : "new " + type + "(" + expressions.of("int", 0) + ")";
    }

    /** Zero where the code is to throw. */
    private String key(boolean isRare) {
        return isRare ? phases.onceZero() : "(" + phases.varying() + " & 3)";
    }

    private String failure(boolean isRare) {
        String key = key(isRare);
        if (expressions.rounds <= 20 && expressions.oneIn(3)) return failedCheck(isRare ? key : "(" + phases.varying() + " & 1)");
        int kind = expressions.between(0, expressions.rounds > 20 ? 6 : 10);
        if (kind < 3) return "if (" + (isRare ? phases.once() : phases.frequent()) + ") throw " + exception() + ";";
        return expressions.place("int", 0) + " += " + switch (kind) {
            case 3 -> "failAtZero(" + key + ")";
            case 4 -> "failLocked(" + expressions.pick("FIXED", program.cell()) + ", " + key + ")";
            case 5 -> "failFinally(" + program.cell() + ", " + key + ")";
            case 6 -> "failBelow(" + expressions.pick(0, 1, 6) + ", " + key + ")";
            case 7 -> program.cell() + ".divide(" + key + ")";
            case 8 -> "1000 / " + key;
            case 9 -> "ALL_int[" + key + " - 1]";
            default -> "SOLIDS[9 - Math.min(" + key + " * 2, 9)].area(2)";
        } + ";";
    }

    /** A statement for which the VM itself throws if the key is zero. */
    private String failedCheck(String key) {
        String bit = "Math.min(" + key + ", 1)", nothing = "THINGS[3 - 3 * " + bit + "]", sum = expressions.place("int", 0) + " += ";
        return switch (expressions.between(0, 11)) {
            case 0 -> sum + "bases[16 - " + bit + "].number;";
            case 1 -> "bases[16 - " + bit + "].wide = total;";
            case 2 -> sum + "((int[]) THINGS[3 + 2 * " + bit + "]).length;";
            case 3 -> "synchronized (" + nothing + ") { count++; }";
            case 4 -> "if (" + key + " == 0) throw (Oops) THINGS[3];";
            case 5 -> sum + "((" + expressions.pick("Shape", "Solid", "Cube") + ") THINGS[4 - 4 * " + bit + "]).area(2);";
            case 6 -> expressions.pick("((Object[]) new Cube[1])", "((Object[]) new Shape[1])") + "[0] = THINGS[4 - 4 * " + bit + "];";
            case 7 -> sum + "new " + expressions.pick("int[%s]", "Cell[%s]", "long[2][%s]").formatted(bit + " - 1") + ".length;";
            case 8 -> "total " + expressions.pick("/=", "%=") + " " + key + " * 1000003L;";
            case 9 -> "longs[" + bit + " - 1] += " + expressions.of("long", 0) + ";";
            case 10 -> sum + expressions.pick("LIST.get(%s)", "Objects.checkIndex(%s, 2)").formatted(bit + " - 1") + ";";
            default -> sum + "Shape.class.cast(THINGS[4 - 4 * " + bit + "]).area(3);";
        };
    }
}

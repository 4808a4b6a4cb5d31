import java.util.List;

/** Writes objects, small arrays, boxes and lambdas that escape only on rare paths, where all of them is then noted. */
final class ObjectWriter {
    /** The type in Expressions.variables of the arrays and records, which are only ever noted as a whole. */
    private static final String WHOLE = "whole";
    private static final List<String> PRIMITIVES = List.of("byte", "char", "short", "int", "long", "float", "double");

    private final ProgramWriter program;
    private final Expressions expressions;
    private final Phases phases;
    /** Linking a lambda takes as long as the rest of a program. */
    private boolean hasLambda;

    ObjectWriter(ProgramWriter program, Expressions expressions, Phases phases) {
        this.program = program;
        this.expressions = expressions;
        this.phases = phases;
    }

    String cell() {
        List<Expressions.Variable> cells = expressions.variablesOf("Cell");
        return cells.isEmpty() || expressions.oneIn(8) ? "new Cell(" + expressions.of("int", 0) + ")" : expressions.pick(cells).name();
    }

    void writeDeclaration() {
        switch (expressions.between(0, 9)) {
            case 0, 1 -> writeArray();
            case 2 -> writeHolder();
            case 3 -> writeBox();
            case 4 -> writeLambda();
            default -> writeCell();
        }
    }

    void writeStatement(int depth) {
        if (expressions.variablesOf("Cell").isEmpty()) writeCell();
        Expressions.Variable variable = expressions.pick(expressions.variablesOf("Cell"));
        String cell = variable.name();
        switch (expressions.between(0, depth > 0 ? 11 : 7)) {
            case 0, 1 -> writeDeclaration();
            case 2, 3 -> program.line(cell + expressions.pick(".b += %s;", ".c -= %s;", ".s ^= %s;", ".b = (byte) %s;", ".z ^= %s > 0;", ".addTwice(%s);")
                    .formatted(program.any("int")));
            case 4 -> program.line(cell + expressions.pick(".next = ", ".other = ") + cell() + ";");
            case 5 -> program.line("if (" + expressions.pick(phases.frequent(), phases.rare()) + ") "
                    + (variable.isAssignable() ? cell + " = " + cell() : cell + ".l += " + cell() + ".i") + ";");
            case 6 -> program.line("if (" + phases.rare() + ") note(new Object[] {" + cell + ", " + cell() + "});");
            case 7 -> program.line("note(" + cell + expressions.pick("", ".next", ".other") + " == " + cell() + ");");
            case 8 -> writeIteration(depth);
            default -> program.writeNested("synchronized (" + cell + ") {", depth,
                    "if (" + phases.rare() + ") { " + cell + ".notify(); note(" + cell + "); } }");
        }
    }

    /** Keeps the objects from that index on alive until their scope ends, so that the guards before must describe them. */
    void writeLastUses(int first) {
        for (Expressions.Variable each : List.copyOf(expressions.variables.subList(first, expressions.variables.size()))) {
            boolean isCell = each.type().equals("Cell");
            if (isCell) program.line("note(" + each.name() + ".sum());");
            if (each.type().equals(WHOLE) || isCell && expressions.oneIn(2)) program.line("if (" + phases.rare() + ") note(" + each.name() + ");");
        }
    }

    /** Lets all other statements read, and maybe write, a part of an object. */
    private void offer(String type, String part, boolean isAssignable) {
        boolean isNarrow = !Expressions.NUMBERS.contains(type);
        expressions.variables.add(new Expressions.Variable(isNarrow ? "int" : type, isNarrow ? "((int) " + part + ")" : part, isAssignable && !isNarrow));
    }

    private void offerField(String cell) {
        String type = expressions.pick(PRIMITIVES);
        offer(type, cell + "." + type.charAt(0), true);
    }

    private String value(String type) {
        return Expressions.NUMBERS.contains(type) ? expressions.of(type, 1) : "(" + type + ") " + phases.varying();
    }

    private void writeCell() {
        boolean isNested = expressions.oneIn(2);
        String arguments = isNested ? phases.varying() + ", " + cell() : expressions.pick("", phases.varying(), program.any("int"));
        String name = program.declare("c", "Cell", !isNested && expressions.oneIn(2));
        program.line("Cell " + name + " = new Cell(" + arguments + ");");
        offer("int", name + ".i", true);
        offerField(name);
        offerField(isNested ? name + ".next" : name);
    }

    private void writeArray() {
        String type = expressions.pick(PRIMITIVES), first = value(type), second = value(type);
        int length = expressions.pick(1, 2, 3, 4, 5, 8);
        String name = program.declare("a", WHOLE, false);
        program.line("%1$s[] %2$s = new %1$s[%3$d]; %2$s[0] = %4$s; %2$s[%5$d] += %6$s;".formatted(type, name, length, first, length - 1, second));
        offer(type, name + "[0]", true);
        offer(type, name + "[" + expressions.between(0, length - 1) + "]", true);
        if (expressions.oneIn(4)) program.line(cell() + ".other = " + name + ";");
        if (expressions.oneIn(6)) program.line("if (" + phases.once() + ") note(" + name + "[" + expressions.pick(length + "", "-1", "round & 1") + "]);");
    }

    private void writeHolder() {
        String cell = cell(), other = cell(), number = expressions.of("int", 1), real = expressions.of("double", 1);
        String name = program.declare("h", WHOLE, false);
        if (expressions.oneIn(2)) {
            program.line("Pair %s = new Pair(%s, %s, %s).plus(round);".formatted(name, number, real, cell));
            offer("int", name + ".number()", false);
            offerField(name + ".cell()");
        } else {
            program.line("Cell[] %s = {%s, %s, null};".formatted(name, cell, other));
            offerField(name + "[" + expressions.between(0, 1) + "]");
        }
    }

    /** The values cross the edges of the caches, and a rebuilt box must be the cache's own within them. */
    private void writeBox() {
        String type = expressions.pick(PRIMITIVES), name = program.newName("b");
        String box = type.equals("int") ? "Integer" : type.equals("char") ? "Character" : type.substring(0, 1).toUpperCase() + type.substring(1);
        String value = "(" + type + ") (" + expressions.pick("round", "round + 90", "-90 - round", "(round & 1) + 127", phases.varying()) + ")";
        program.line("%1$s %2$s = %3$s, %2$sCopy = %4$s;".formatted(box, name, value, expressions.pick(name, value)));
        if (expressions.oneIn(2)) program.line("if (" + phases.frequent() + ") " + name + "++;");
        program.line(expressions.pick("", "if (" + phases.rare() + ") ")
                + "{ note(%1$s == %1$sCopy); note(%1$s == %2$s.valueOf(%1$s)); }".formatted(name, box));
        offer(type, "((" + type + ") " + name + ")", false);
    }

    private void writeLambda() {
        if (hasLambda) return;
        hasLambda = true;
        String name = program.newName("f");
        program.line("Cell %1$sCell = %2$s; long %1$sWide = %3$s; float %1$sReal = %4$s;"
                .formatted(name, cell(), expressions.of("long", 1), expressions.of("float", 1)));
        program.line(("java.util.function.IntUnaryOperator %1$s = x -> { if (round == %2$d) note(%1$sCell); "
                + "return %1$sCell.s += x + %1$sWide + (int) %1$sReal; };").formatted(name, phases.lateRound()));
        program.line("note(" + name + ".applyAsInt(round));");
        offer("int", name + ".applyAsInt(3)", false);
    }

    private void writeIteration(int depth) {
        if (expressions.rounds > 20) return;
        String first = phases.varying(), second = expressions.of("int", 0);
        String source = expressions.pick("LIST", "new Range(%s, round & 3)", "List.of(%s, %s)", "Arrays.asList(%s, %s)", "new int[] {%s, %s}");
        int outer = expressions.variables.size();
        program.writeLoopBody("for (int " + program.declare("v", "int", true) + " : " + source.formatted(first, second) + ") {", 4, depth, outer);
    }
}

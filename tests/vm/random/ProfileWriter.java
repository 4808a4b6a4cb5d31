/** Writes statements whose profile misleads: branches, cases, receivers, casts and classes that turn up late. */
final class ProfileWriter {
    private final ProgramWriter program;
    private final Expressions expressions;
    private final Phases phases;

    ProfileWriter(ProgramWriter program, Expressions expressions, Phases phases) {
        this.program = program;
        this.expressions = expressions;
        this.phases = phases;
    }

    void writeStatement(int depth) {
        switch (expressions.between(0, depth > 0 ? 8 : 4)) {
            case 0, 1 -> writeVirtualCall();
            case 2 -> writeCast();
            case 3 -> writeClassLoad();
            case 4 -> program.line("if (" + phases.rare() + ") " + expressions.place("int", 0) + "++;");
            case 5 -> program.writeNested("if (" + phases.rare() + ") {", 1, "}");
            case 6 -> writeSwitch();
            default -> writeLongLoop(depth);
        }
    }

    private void writeVirtualCall() {
        String receiver = "SOLIDS[" + phases.index(expressions.pick(1, 2, 4, 8, 8), expressions.pick(4, 8, 9, 10)) + "]";
        String call = expressions.pick("%s.area(%s)", "((Shape) %s).area(%s)").formatted(receiver, expressions.of("int", 1));
        program.line("note(" + (expressions.oneIn(2) ? call : receiver + ".weigh(" + program.cell() + ")") + ");");
    }

    private void writeCast() {
        String thing = "THINGS[" + phases.index(expressions.between(1, 2), expressions.between(2, 8)) + "]";
        program.line(expressions.pick(
                "note(%s instanceof " + expressions.pick("Cube", "Die", "Shape", "Object[]", "Comparable") + ");",
                "try { note(((" + expressions.pick("Cube", "Solid", "Shape") + ") %s).area(3)); } catch (RuntimeException e) { note(e); }",
                "try { ((Object[]) new Cube[1])[0] = %s; } catch (ArrayStoreException e) { note(e); }").formatted(thing));
    }

    /** The calls on `hook` make the code depend on the class's absence, and show whether it has noticed. */
    private void writeClassLoad() {
        String name = expressions.pick("Later", "Latest"), use = "note(hook." + name.toLowerCase() + "());";
        int round = phases.lateRound();
        String key = expressions.pick("1", "(round ^ " + round + ")", "(round - " + round + " & 3)");
        program.line("try { note(loadBelow(20, round - %d, PROGRAM + \"$%s\", %s).l); } catch (Quiet e) { note(e.code); } %s"
                .formatted(round, name, key, use));
    }

    private void writeSwitch() {
        int spread = expressions.pick(1, 1, 100), cases = expressions.between(3, 4);
        program.line("switch (" + phases.index(expressions.between(1, cases), cases + 2) + " * " + spread + ") {");
        for (int key = 0; key < cases; key++) {
            program.line(key == cases - 1 && expressions.oneIn(2) ? "default:" : "case " + key * spread + ":");
            program.line(expressions.place("int", 0) + " += " + expressions.of("int", 1) + (expressions.oneIn(4) ? ";" : "; break;"));
        }
        program.line("}");
    }

    /** In the method's first call this loop passes through both tiers, and then meets what Phases has kept from it. */
    private void writeLongLoop(int depth) {
        if (expressions.rounds > 1) return;
        int outer = expressions.variables.size();
        String counter = program.declare("iLong", "int", false);
        program.writeLoopBody("for (int %1$s = 0; %1$s < (round %% 32 == 0 ? 250 : 3); %1$s++) {".formatted(counter), 20, depth, outer);
    }
}

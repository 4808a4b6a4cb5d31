import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Writes the program of one seed: a class whose run method returns digests of all that it has computed and caught. */
final class ProgramWriter {
    private static final String FRAME = """
        import java.lang.invoke.*;
        import java.util.*;
        @SuppressWarnings("removal")
        public class NAME extends Common {
          interface Marked { default int mark(int x) { return x + 1; } }
          static class Base {
            int number; long wide; double real; Base next;
            Base(int number, Base next) { this.number = number; this.next = next != null ? next : this; }
            int step(int x) { return x + number; }
            int late(int x) { return x ^ number; }
            int later() { return 1; }
            int latest() { return 2; }
          }
          static class Left extends Base implements Marked {
            Left(int number, Base next) { super(number, next); }
            @Override synchronized int step(int x) { return number += x; }
          }
          static class Right extends Base implements Marked {
            Right(int number, Base next) { super(number, next); }
            @Override int step(int x) { return 1000 / (x & 63) + super.step(x); }
            @Override public int mark(int x) { return x * number; }
          }
          static final class Last extends Left {
            Last(int number, Base next) { super(number, next); }
            @Override int step(int x) { return next.late(x); }
          }
          // Loaded while compiled frames rely on there being no such class.
          static final class Late extends Right {
            Late() { super(5, null); }
            @Override int late(int x) { return x - 77; }
            static Base make() { return new Late(); }
          }
          static class Later extends Base {
            static { hook = new Later(); }
            Later() { super(6, null); }
            @Override int later() { return 3; }
          }
          static final class Latest extends Base {
            static { hook = new Latest(); }
            Latest() { super(7, null); }
            @Override int latest() { return 4; }
          }
          static final String PROGRAM = "NAME";
          static final java.util.function.IntUnaryOperator TWICE = x -> 2 * x;
          static final java.util.concurrent.atomic.AtomicInteger ATOMIC = new java.util.concurrent.atomic.AtomicInteger();
          static final VarHandle CELL = MethodHandles.arrayElementVarHandle(int[].class);
          static final Base FIXED = new Left(3, null);
          static final int[] INTS = new int[40];
          static Base current = new Right(9, FIXED), hook = FIXED;
          static Base[] bases = new Base[17], lefts = new Left[16];
          static int[][] grid = new int[16][20];
          static long[] longs = new long[18]; static float[] floats = new float[16]; static double[] doubles = new double[24];
          static byte[] bytes = new byte[32]; static char[] chars = new char[16]; static short[] shorts = new short[16];
          static int count, round; static volatile int shared; static long total, digest; static Object kept;
          // Of messages and stack traces, which -XX:+OmitStackTraceInFastThrow may leave out.
          static long details;
          static void note(long value) { digest = digest * 1000003 + value; }
          static void note(double value) { note(Double.doubleToLongBits(value)); }
          static void note(Base value) { note(value == null ? -1 : value.number + value.wide + Double.doubleToLongBits(value.real)); }
          static void note(int[] value) { note(Arrays.hashCode(value)); }
          static void note(boolean value) { note(value ? 1 : 0); }
          static void note(Object value) { note(digestOf(value, 4)); }
          static void note(RuntimeException caught) {
            note(caught.getClass().getName().hashCode() + (Thread.holdsLock(FIXED) ? 1 : 0) + (Thread.holdsLock(current) ? 2 : 0));
            if (count++ % 16 != 0) return;
            // HotSpot's first tier gives that of a Buffer a message of its own.
            if (caught.getClass() != IndexOutOfBoundsException.class) details = details * 31 + Objects.hashCode(caught.getMessage());
            for (StackTraceElement frame : caught.getStackTrace()) if (frame.getClassName().startsWith("NAME")) details = details * 31 + frame.getLineNumber();
          }
          static void load() { if (round == 45) bases[2] = current = Late.make(); }
          public static String run() {
            for (int i = 0; i < 16; i++) bases[i] = i % 3 == 0 ? new Left(i, null) : i % 3 == 1 ? new Right(i, FIXED) : new Last(i, current);
            Random random = new Random(1);
            for (round = 0; round < 70; round++) {
              int x = random.nextInt(), y = random.nextInt(20);
              CALLS
              load();
            }
            for (Base each : bases) note(each);
            note(Arrays.deepHashCode(new Object[] {grid, INTS, longs, floats, doubles, bytes, chars, shorts, count, shared, total, ATOMIC.get()}));
            return Long.toString(digest).concat(" ").concat(Long.toString(details));
          }
        """;

    private final Random random;
    private final Expressions expressions;
    private final Phases phases;
    private final ProfileWriter profiles;
    private final HandlerWriter handlers;
    private final ObjectWriter objects;
    private final IntrinsicWriter intrinsics;
    private final StringBuilder text = new StringBuilder();
    private String resultType;
    private int names, loops;

    private ProgramWriter(long seed) {
        random = new Random(new Random(seed).nextLong());
        expressions = new Expressions(random);
        phases = new Phases(expressions);
        profiles = new ProfileWriter(this, expressions, phases);
        handlers = new HandlerWriter(this, expressions, phases);
        objects = new ObjectWriter(this, expressions, phases);
        intrinsics = new IntrinsicWriter(this, expressions, phases);
    }

    static String write(String name, long seed) {
        ProgramWriter writer = new ProgramWriter(seed);
        StringBuilder calls = new StringBuilder();
        // The tame methods come first, because a method calls only earlier ones.
        for (int wild = writer.expressions.between(1, 4), left = wild + writer.expressions.between(2, 4); left > 0; left--) {
            writer.expressions.isTame = left > wild;
            calls.append("try { note(").append(writer.writeMethod()).append("); } catch (RuntimeException e) { note(e); }\n");
        }
        for (int left = 2; left > 0; left--) {
            String kernel = writer.newName("k");
            writer.text.append(new KernelWriter(writer.expressions, writer.phases).write(kernel));
            calls.append(kernel).append("();\n");
        }
        for (int left = 2; left > 0; left--) {
            String loop = writer.newName("c");
            writer.text.append(new CountingWriter(writer.expressions, writer.phases).write(loop));
            calls.append(loop).append("();\n");
        }
        for (int left = 3; left > 0; left--) {
            String method = writer.newName("o");
            writer.expressions.variables.clear();
            writer.text.append(new EscapeWriter(writer.expressions, writer.phases).write(method));
            calls.append("for (int i = 0; i < 6; i++) note(new Object[] {").append(method).append("(random.nextInt()), kept});\n");
        }
        return FRAME.replace("NAME", name).replace("CALLS", calls) + writer.text + "}\n";
    }

    void line(String line) {
        text.append(line).append('\n');
        expressions.cost += expressions.rounds;
    }

    String newName(String prefix) {
        return prefix + names++;
    }

    String declare(String prefix, String type, boolean isAssignable) {
        String name = newName(prefix);
        expressions.variables.add(new Expressions.Variable(type, name, isAssignable));
        return name;
    }

    String cell() {
        return objects.cell();
    }

    String any(String type) {
        return expressions.of(type, 1 + random.nextInt(expressions.isTame ? 2 : 3));
    }

    /** Returns a call of the method from run. */
    private String writeMethod() {
        expressions.variables.clear();
        expressions.cost = 0;
        resultType = expressions.pick(Expressions.TYPES);
        List<String> types = new ArrayList<>(), parameters = new ArrayList<>(), arguments = new ArrayList<>();
        for (int left = random.nextInt(expressions.oneIn(4) ? 16 : 5); left > 0; left--) {
            String type = expressions.pick(Expressions.TYPES);
            types.add(type);
            parameters.add(type + " " + declare("p", type, true));
            arguments.add(switch (type) {
                case "Base" -> expressions.pick("current", expressions.isTame ? "FIXED" : "bases[y % 17]", "bases[y & 15]");
                case "int[]" -> expressions.pick("INTS", "grid[y & 15]");
                default -> expressions.pick("x", "y", "y", "round", expressions.constant(type));
            });
        }
        String name = "m" + names++;
        line("static " + (expressions.oneIn(8) ? "synchronized " : "") + resultType + " " + name + "(" + String.join(", ", parameters) + ") {");
        boolean isTiny = expressions.oneIn(3);
        for (int left = isTiny ? 0 : random.nextInt(expressions.oneIn(3) ? 20 : 5); left > 0; left--) writeDeclaration(0);
        for (int left = expressions.isTame ? expressions.between(1, isTiny ? 1 : 3) : 0; left > 0; left--) objects.writeDeclaration();
        int depth = isTiny ? 1 : expressions.isTame ? 2 : 3;
        for (int left = isTiny ? random.nextInt(2) : 2 + random.nextInt(5); left > 0; left--) writeStatement(depth);
        objects.writeLastUses(0);
        for (Expressions.Variable variable : expressions.variables) {
            boolean isPlain = Expressions.TYPES.contains(variable.type()) && variable.name().matches("\\w+");
            if (isPlain && !isTiny && !expressions.oneIn(3)) line("note(" + variable.name() + ");");
        }
        line("return " + any(resultType) + ";\n}");
        expressions.callees.add(new Expressions.Callee(resultType, name, types, expressions.cost));
        return name + "(" + String.join(", ", arguments) + ")";
    }

    private void writeDeclaration(int depth) {
        String type = expressions.pick(Expressions.TYPES), value = expressions.of(type, depth);
        line(type + " " + declare("v", type, true) + " = " + value + ";");
    }

    void writeBlock(int depth) {
        int outer = expressions.variables.size();
        for (int left = 1 + random.nextInt(3); left > 0; left--) writeStatement(depth - 1);
        objects.writeLastUses(outer);
        expressions.variables.subList(outer, expressions.variables.size()).clear();
    }

    void writeNested(String opening, int depth, String closing) {
        line(opening);
        writeBlock(depth);
        line(closing);
    }

    private void writeStatement(int depth) {
        switch (random.nextInt(expressions.isTame ? 13 : 100)) {
            case 0, 1, 2 -> objects.writeStatement(depth);
            case 3, 4 -> profiles.writeStatement(depth);
            case 5, 6 -> intrinsics.writeStatement();
            case 7, 8 -> handlers.writeStatement(depth);
            default -> writePlainStatement(depth);
        }
    }

    private void writePlainStatement(int depth) {
        switch (random.nextInt(depth > 0 ? 16 : 8)) {
            case 0 -> writeDeclaration(2);
            case 1 -> line("if (" + (expressions.isTame && loops == 0 ? phases.once() : expressions.condition(1)) + ") " + exit());
            case 2 -> line(expressions.pick("bytes[%s] = (byte) %s;", "chars[%s] += %s;", "shorts[%s] ^= %s;").formatted(expressions.index(1), any("int")));
            case 3, 4, 5, 6, 7 -> {
                String type = expressions.pick(Expressions.TYPES);
                String operator = Expressions.NUMBERS.contains(type) ? expressions.pick(" = ", " += ", " -= ", " *= ") : " = ";
                line(expressions.place(type, 1) + operator + any(type) + ";");
            }
            case 8, 9 -> {
                writeNested("if (" + expressions.condition(2) + ") {", depth, "}");
                if (expressions.oneIn(2)) writeNested("else {", depth, "}");
            }
            case 10 -> writeSwitch(depth);
            case 11 -> {
                String type = expressions.pick("RuntimeException", "RuntimeException", "ArithmeticException", "IndexOutOfBoundsException");
                writeNested("try {", depth, "} catch (" + type + " e" + names + ") { note(e" + names++ + "); }");
                if (expressions.oneIn(4)) writeNested("finally {", 1, "}");
            }
            case 12 -> writeNested("synchronized (" + expressions.of("Base", 1) + ") {", depth, "}");
            default -> writeLoop(depth);
        }
    }

    String exit() {
        if (loops > 0 && !expressions.oneIn(3)) return expressions.pick("break;", "continue;");
        return expressions.pick("load();", "load();", "return " + any(resultType) + ";", "if (round % 8 == 7) throw new IllegalStateException();");
    }

    private void writeSwitch(int depth) {
        line("switch (" + any("int") + " % 12) {");
        int spread = expressions.oneIn(3) ? 100 : 2;
        for (int key = -3, left = 1 + random.nextInt(8); left > 0; left--, key += key < 6 ? 1 + random.nextInt(2) : 1 + random.nextInt(spread)) {
            writeNested("case " + key + ": {", Math.min(depth, 1), expressions.oneIn(4) ? "}" : "} break;");
        }
        line("}");
    }

    /** Each form ends within about `rounds` rounds, though some only because of a second count. */
    private void writeLoop(int depth) {
        int rounds = expressions.rounds == 1 && !expressions.isTame && expressions.oneIn(6) ? 1_100 : 20, outer = expressions.variables.size();
        if (expressions.rounds * rounds > 2_000) return;
        String some = "(" + any("int") + " & 15)", array = expressions.of("int[]", 0), limit = "n" + names++;
        String step = expressions.pick("1", "1", "2", "3", "(" + limit + " & 3) + 1"), type = expressions.oneIn(10) ? "long" : "int";
        String i = declare(type.equals("int") ? "i" : "w", type, false);
        String form = rounds > 20 ? expressions.pick("I = N; I < 1100; I++", "I = 1100; I > N; I -= S") : expressions.pick(
                "I = 0; I < N; I++", "I = 0; I < A.length; I += S", "I = N; I <= 15; I += S", "I = N; I >= 0; I -= S", "I = N - 1; I < N + 4; I++",
                "I = A.length - 1; I > N; I--", "I = Integer.MAX_VALUE - N; I < Integer.MAX_VALUE; I++", "I = Integer.MIN_VALUE + N; I > Integer.MIN_VALUE; I--",
                "I = Integer.MAX_VALUE - 9; I <= Integer.MAX_VALUE - N; I += S", "I = Integer.MIN_VALUE + 9; I >= Integer.MIN_VALUE + N; I -= S");
        boolean mayWrap = form.contains("9");
        form = form.replaceAll("\\bI\\b", i).replaceAll("\\bN\\b", limit).replaceAll("\\bS\\b", step).replaceAll("\\bA\\b", array);
        line("int " + limit + " = " + some + ", left" + limit + " = 20;");
        String guard = mayWrap || form.contains("length") ? "\nif (left" + limit + "-- == 0) break;" : "";
        writeLoopBody("for (" + type + " " + form + ") {" + guard, rounds, depth, outer);
    }

    /** The variables from the index `outer` on are the loop's own. */
    void writeLoopBody(String opening, int rounds, int depth, int outer) {
        line(opening);
        expressions.rounds *= rounds;
        loops++;
        writeBlock(depth);
        loops--;
        expressions.rounds /= rounds;
        line("}");
        expressions.variables.subList(outer, expressions.variables.size()).clear();
    }
}

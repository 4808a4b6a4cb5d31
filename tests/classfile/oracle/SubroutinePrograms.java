// Generates programs with try and finally as old compilers wrote them, and runs each on HotSpot before
// and after inlining. Both forms must take the same steps on the same lines.
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import jdk.internal.org.objectweb.asm.Label;
import jdk.internal.org.objectweb.asm.Opcodes;

public final class SubroutinePrograms implements Opcodes {
  private static final int RUNS = 8;
  private static final int MAX_DEPTH = 4;
  private static final List<Integer> trace = new ArrayList<>();
  private static Random choices;

  /** Where a statement may jump to, and the subroutine to run on the way out. Either may be null. */
  private record Scope(Scope outer, Label exit, Label subroutine) {}

  private final Random random;
  private final Assembler.Code code;
  private int line;
  private int paddingLeft;
  private final int firstSlot;

  private SubroutinePrograms(Random random, Assembler.Code code) {
    this.random = random;
    this.code = code;
    paddingLeft = random.nextInt(10) == 0 ? 2 : 0;
    firstSlot = random.nextInt(5) == 0 ? 250 : 0;
  }

  /** Called by the programs: records the caller's line, and returns 0 to 2 or throws. */
  public static int step() {
    trace.add(new Throwable().getStackTrace()[1].getLineNumber());
    if (choices.nextInt(8) == 0) throw new IllegalStateException();
    return choices.nextInt(3);
  }

  static void compare(int count, Random random, Judge judge, Tally tally) throws IOException, ReflectiveOperationException {
    for (int number = 0; number < count; number++) {
      byte[] original = new Assembler(V1_4).slots(300)
          .method(ACC_STATIC, "run", "()V", code -> new SubroutinePrograms(random, code).program()).bytes();
      Verdict verdict = new FreshLoader(SubroutinePrograms.class.getClassLoader()).judge(original);
      if (!verdict.isAccepted()) {
        tally.skip("the old verifier refuses the original");
        continue;
      }
      byte[] inlined = judge.withoutSubroutines(original);
      if (inlined[0] != original[0]) {
        String error = new String(inlined, UTF_8);
        if (error.contains("too large") && original.length > Short.MAX_VALUE / 4) {
          tally.skip("padded, and too large once inlined");
        } else {
          tally.disagree("program " + number, "a class", error);
        }
        continue;
      }
      List<Integer> expected = run(original);
      List<Integer> actual = run(inlined);
      if (expected.equals(actual)) {
        tally.agree(inlined.length > Short.MAX_VALUE ? "same steps, beyond the reach of short branches" : "same steps");
      } else {
        tally.disagree("program " + number, expected, actual);
      }
    }
  }

  private static List<Integer> run(byte[] bytes) throws ReflectiveOperationException {
    Class<?> program = new FreshLoader(SubroutinePrograms.class.getClassLoader()).define(bytes);
    trace.clear();
    choices = new Random(1);
    for (int run = 0; run < RUNS; run++) {
      try {
        program.getMethod("run").invoke(null);
        trace.add(0);
      } catch (InvocationTargetException thrown) {
        trace.add(-thrown.getCause().getStackTrace()[1].getLineNumber());
      }
    }
    return List.copyOf(trace);
  }

  private void program() {
    tryFinally(null, 0);
    code.op(RETURN);
  }

  private Assembler.Code emitStep() {
    code.visitLineNumber(++line, code.here());
    return code.call(INVOKESTATIC, "SubroutinePrograms", "step", "()I");
  }

  private void block(Scope scope, int depth) {
    emitStep().op(POP);
    for (int statements = depth > MAX_DEPTH ? 0 : random.nextInt(3); statements > 0; statements--) {
      switch (random.nextInt(8)) {
        case 0, 1 -> tryFinally(scope, depth + 1);
        case 2 -> tryCatch(scope, depth + 1);
        case 3 -> loop(scope, depth + 1);
        case 4 -> branchOrSwitch(scope, depth + 1);
        case 5 -> pad();
        default -> leave(scope);
      }
    }
  }

  private void pad() {
    if (paddingLeft-- <= 0) return;
    for (int length = 0; length < 9000; length++) code.op(NOP);
  }

  private void loop(Scope scope, int depth) {
    Label top = code.here();
    Label exit = new Label();
    block(new Scope(scope, exit, null), depth);
    code.at(exit);
    emitStep().jump(IFEQ, top);
  }

  private void branchOrSwitch(Scope scope, int depth) {
    Label body = new Label();
    Label end = new Label();
    emitStep();
    switch (random.nextInt(3)) {
      case 0 -> code.visitTableSwitchInsn(1, 2, body, end, body);
      case 1 -> code.visitLookupSwitchInsn(end, new int[] {-5, 1}, new Label[] {end, body});
      default -> code.jump(IFNE, end);
    }
    code.at(body);
    block(scope, depth);
    code.at(end);
  }

  /** Perhaps breaks out of some scopes or returns, which may abandon a subroutine. */
  private void leave(Scope scope) {
    Label stay = new Label();
    emitStep().jump(IFNE, stay);
    for (; scope != null && (scope.exit == null || random.nextInt(4) == 0); scope = scope.outer) {
      if (scope.subroutine != null) code.jump(JSR, scope.subroutine);
    }
    (scope == null ? code.op(RETURN) : code.jump(GOTO, scope.exit)).at(stay);
  }

  private void tryCatch(Scope scope, int depth) {
    Label end = new Label();
    Label start = code.here();
    block(scope, depth);
    Label handler = code.jump(GOTO, end).here();
    code.visitTryCatchBlock(start, handler, handler, "java/lang/IllegalStateException");
    code.op(POP);
    block(scope, depth);
    code.at(end);
  }

  /** Across the subroutine, one slot holds an int for one caller and a reference for another. */
  private void tryFinally(Scope scope, int depth) {
    int saved = firstSlot + 2 * depth;
    int address = saved + 1;
    Label subroutine = new Label();
    Label end = new Label();
    Label start = code.here();
    block(new Scope(scope, null, subroutine), depth);
    Label bodyEnd = code.here();
    code.op(ICONST_1).local(ISTORE, saved).jump(JSR, subroutine).local(ILOAD, saved).jump(IFNE, end).op(RETURN);
    code.visitTryCatchBlock(start, bodyEnd, code.here(), null);
    code.local(ASTORE, saved).jump(JSR, subroutine).local(ALOAD, saved).op(ATHROW).at(subroutine);
    if (random.nextInt(4) == 0) emitStep().op(SWAP, DUP_X1).local(ASTORE, address).op(POP);
    code.local(ASTORE, address);
    block(scope, depth);
    code.local(RET, address).at(end);
  }
}

// Small classes that would take a naive implementation gigabytes or hours. HotSpot is not asked.
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.Collections;
import jdk.internal.org.objectweb.asm.Label;
import jdk.internal.org.objectweb.asm.Opcodes;

final class HostileClasses implements Opcodes {
  private static final int MOST = 65_535;

  private HostileClasses() {}

  static void check(Judge judge, Tally tally) throws IOException {
    expect(tally, "many methods with the most locals", Verdict.OK, judge.judgeInIsolation(manyWideMethods()).toString());
    expect(tally, "locals times frames", "too complex", judge.judgeInIsolation(localsTimesFrames()).toString());
    expect(tally, "stores times handlers", "too complex", judge.judgeInIsolation(handlers(true)).toString());
    expect(tally, "instructions times handlers", Verdict.OK, judge.judgeInIsolation(handlers(false)).toString());
    expect(tally, "exponential subroutines", "too large", new String(judge.withoutSubroutines(nestedSubroutines()), UTF_8));
  }

  private static void expect(Tally tally, String subject, String wanted, String outcome) {
    if (outcome.contains(wanted)) {
      tally.agree(subject + ": " + wanted);
    } else {
      tally.disagree(subject, wanted, outcome);
    }
  }

  private static byte[] manyWideMethods() {
    Assembler assembler = new Assembler(V17).slots(MOST);
    for (int number = 0; number < 20_000; number++) {
      assembler.method(0, "m" + number, "()V", code -> code.op(NOP).sameFrame().op(RETURN));
    }
    return assembler.bytes();
  }

  private static byte[] localsTimesFrames() {
    return new Assembler(V17).slots(MOST).method(0, "run", "()V", code -> {
      code.op(RETURN).frame(Collections.nCopies(MOST, INTEGER).toArray());
      for (int frame = 0; frame < 60_000; frame++) code.op(NOP).sameFrame();
      code.op(RETURN);
    }).bytes();
  }

  private static byte[] handlers(boolean changesLocals) {
    return new Assembler(V17).method(0, "run", "()V", code -> {
      Label start = code.here();
      for (int store = 0; store < 15_000; store++) {
        code.op(ICONST_0).local(ISTORE, 1).op(FCONST_0).local(FSTORE, changesLocals ? 1 : 2);
      }
      Label end = code.op(RETURN).here();
      code.frame(new Object[0], Assembler.THROWABLE).op(ATHROW);
      for (int handler = 0; handler < MOST; handler++) code.visitTryCatchBlock(start, end, end, null);
    }).bytes();
  }

  private static byte[] nestedSubroutines() {
    return new Assembler(V1_4).slots(100).method(ACC_STATIC, "run", "()V", code -> {
      for (int level = 0; level < 60; level++) {
        Label inner = new Label();
        code.jump(JSR, inner).jump(JSR, inner);
        (level == 0 ? code.op(RETURN) : code.local(RET, level - 1)).at(inner).local(ASTORE, level);
      }
      code.local(RET, 59);
    }).bytes();
  }
}

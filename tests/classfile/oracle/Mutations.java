// Random changes to class files.
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import jdk.internal.org.objectweb.asm.ClassReader;
import jdk.internal.org.objectweb.asm.ClassWriter;
import jdk.internal.org.objectweb.asm.Opcodes;
import jdk.internal.org.objectweb.asm.tree.AbstractInsnNode;
import jdk.internal.org.objectweb.asm.tree.ClassNode;
import jdk.internal.org.objectweb.asm.tree.FieldInsnNode;
import jdk.internal.org.objectweb.asm.tree.FrameNode;
import jdk.internal.org.objectweb.asm.tree.InsnList;
import jdk.internal.org.objectweb.asm.tree.InsnNode;
import jdk.internal.org.objectweb.asm.tree.JumpInsnNode;
import jdk.internal.org.objectweb.asm.tree.LabelNode;
import jdk.internal.org.objectweb.asm.tree.MethodInsnNode;
import jdk.internal.org.objectweb.asm.tree.MethodNode;
import jdk.internal.org.objectweb.asm.tree.TryCatchBlockNode;
import jdk.internal.org.objectweb.asm.tree.TypeInsnNode;
import jdk.internal.org.objectweb.asm.tree.VarInsnNode;

final class Mutations {
  private static final List<String> TYPES = List.of("java/lang/Object", "java/lang/String", "java/lang/Cloneable",
      "java/lang/Runnable", "java/lang/Throwable", "[I", "[[I", "[Ljava/lang/Object;", "[Ljava/io/Serializable;", "no/Such");
  private static final List<Object> PRIMITIVE_FRAME_TYPES =
      List.of(Opcodes.TOP, Opcodes.INTEGER, Opcodes.LONG, Opcodes.NULL, Opcodes.UNINITIALIZED_THIS);

  private Mutations() {}

  /** Truncates, or flips bits: anywhere, past the constant pool, or along with a change of version. */
  static byte[] damage(byte[] original, Random random) {
    int kind = random.nextInt(10);
    if (kind == 0) return Arrays.copyOf(original, random.nextInt(original.length));
    byte[] bytes = original.clone();
    int start = kind <= 4 ? 0 : new ClassReader(original).header;
    if (kind == 1 || kind == 9) bytes[7] = (byte) (45 + random.nextInt(17));
    for (int flips = random.nextInt(5) == 0 ? 2 : 1; flips > 0; flips--) {
      bytes[random.nextInt(start, bytes.length)] ^= (byte) (1 << random.nextInt(8));
    }
    return bytes;
  }

  /** Changes an instruction, a frame, a handler or some modifiers, and keeps the file well formed. */
  static byte[] edit(byte[] original, Random random) {
    ClassNode type = new ClassNode();
    new ClassReader(original).accept(type, ClassReader.SKIP_DEBUG);
    List<MethodNode> methods = type.methods.stream().filter(method -> method.instructions.size() > 0).toList();
    if (methods.isEmpty() || random.nextInt(20) == 0) {
      editModifiers(type, random);
    } else {
      editCode(type, pick(methods, random), random);
    }
    ClassWriter writer = new ClassWriter(0);
    type.accept(writer);
    return writer.toByteArray();
  }

  static byte[] withoutDebugTables(byte[] original) {
    ClassWriter writer = new ClassWriter(0);
    new ClassReader(original).accept(writer, ClassReader.SKIP_DEBUG);
    return writer.toByteArray();
  }

  private static <T> T pick(List<T> choices, Random random) {
    return choices.get(random.nextInt(choices.size()));
  }

  private static void editModifiers(ClassNode type, Random random) {
    int flipped = 1 << random.nextInt(16) | 1 << random.nextInt(16);
    if (!type.fields.isEmpty() && random.nextBoolean()) {
      pick(type.fields, random).access ^= flipped;
    } else if (!type.methods.isEmpty() && random.nextInt(4) != 0) {
      pick(type.methods, random).access ^= flipped;
    } else {
      type.access ^= flipped;
    }
  }

  private static void editCode(ClassNode type, MethodNode method, Random random) {
    InsnList code = method.instructions;
    List<AbstractInsnNode> nodes = List.of(code.toArray());
    List<LabelNode> labels = nodes.stream().filter(LabelNode.class::isInstance).map(LabelNode.class::cast).toList();
    AbstractInsnNode victim = pick(nodes.stream().filter(node -> !(node instanceof LabelNode)).toList(), random);
    String someType = random.nextInt(3) == 0 ? pick(List.of(type.name, type.superName), random) : pick(TYPES, random);
    method.maxStack += 2;
    if (victim instanceof FrameNode frame) {
      for (List<Object> slots : Arrays.asList(frame.local, frame.stack)) {
        if (slots == null || slots.isEmpty()) continue;
        slots.set(random.nextInt(slots.size()), random.nextBoolean() ? someType : pick(PRIMITIVE_FRAME_TYPES, random));
      }
      return;
    }
    switch (random.nextInt(8)) {
      case 0 -> code.set(victim, new InsnNode(Opcodes.NOP));
      case 1 -> code.insert(victim, new InsnNode(random.nextInt(Opcodes.POP, Opcodes.SWAP + 1)));
      case 2 -> {
        code.insert(victim, new InsnNode(random.nextBoolean() ? Opcodes.POP : Opcodes.POP2));
        code.insert(victim, new InsnNode(random.nextInt(Opcodes.DUP, Opcodes.SWAP)));
      }
      case 3 -> code.insert(victim, new TypeInsnNode(Opcodes.CHECKCAST, someType));
      case 4 -> {
        LabelNode start = new LabelNode();
        LabelNode end = new LabelNode();
        code.insertBefore(victim, start);
        code.insert(victim, end);
        LabelNode target = !method.tryCatchBlocks.isEmpty() ? pick(method.tryCatchBlocks, random).handler : start;
        method.tryCatchBlocks.add(new TryCatchBlockNode(start, end, target, random.nextBoolean() ? null : someType));
      }
      default -> editOperand(victim, someType, labels, random);
    }
  }

  private static void editOperand(AbstractInsnNode victim, String someType, List<LabelNode> labels, Random random) {
    if (victim instanceof VarInsnNode access) {
      access.var = random.nextInt(access.var + 3);
    } else if (victim instanceof JumpInsnNode jump) {
      jump.label = pick(labels, random);
    } else if (victim instanceof TypeInsnNode use) {
      use.desc = someType;
    } else if (victim instanceof FieldInsnNode field) {
      field.owner = someType;
    } else if (victim instanceof MethodInsnNode call) {
      if (random.nextBoolean()) call.owner = someType;
      if (random.nextBoolean()) call.setOpcode(random.nextInt(Opcodes.INVOKEVIRTUAL, Opcodes.INVOKEDYNAMIC));
    }
  }
}

// Reads a whole heap dump, and refuses one whose records do not fit together.
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.*;

final class Hprof {
  record Field(String name, int type) {}
  record ClassDump(long parent, int instanceSize, Map<String, Long> statics, List<Field> fields) {}
  record Instance(long type, ByteBuffer values) {}

  static final int[] SIZE_BY_TYPE = {0, 0, 8, 0, 1, 2, 4, 8, 1, 2, 4, 8};
  static final int OBJECT = 2;

  final Map<Long, String> strings = new HashMap<>(), frames = new HashMap<>();
  final Map<String, Long> classIds = new HashMap<>();
  final Map<Integer, List<String>> stacksByThread = new HashMap<>();
  final Map<Long, ClassDump> classes = new HashMap<>();
  final Map<Long, Instance> instances = new HashMap<>();
  final Map<Long, ByteBuffer> arrays = new HashMap<>();
  final Map<Long, Set<String>> holdingMethods = new HashMap<>();
  final Set<Long> roots = new HashSet<>();

  Hprof(byte[] bytes) {
    ByteBuffer in = ByteBuffer.wrap(bytes);
    Checks.check(text(take(in, 19)).equals("JAVA PROFILE 1.0.2\0") && in.getInt() == 8, "a wrong header");
    in.getLong();
    int tag = 0;
    while (in.hasRemaining()) {
      tag = in.get();
      in.getInt();
      readRecord(tag, take(in, in.getInt()));
    }
    Checks.check(tag == 0x2c, "no end");
  }

  static ByteBuffer take(ByteBuffer in, int size) {
    in.position(in.position() + size);
    return in.slice(in.position() - size, size);
  }

  static String text(ByteBuffer in) {
    return StandardCharsets.UTF_8.decode(in).toString();
  }

  static long value(ByteBuffer in, int type) {
    return switch (SIZE_BY_TYPE[type]) {
      case 1 -> in.get();
      case 2 -> in.getShort();
      case 4 -> in.getInt();
      default -> in.getLong();
    };
  }

  void readRecord(int tag, ByteBuffer in) {
    switch (tag) {
      case 1 -> strings.put(in.getLong(), text(in));
      case 2 -> classIds.put(strings.get(in.getLong(16)), in.getLong(4));
      case 4 -> frames.put(in.getLong(), strings.get(in.getLong()));
      case 5 -> {
        List<String> stack = new ArrayList<>();
        for (int i = 0; i < in.getInt(8); i++) stack.add(frames.get(in.getLong(12 + 8 * i)));
        stacksByThread.put(in.getInt(4), stack);
      }
      case 0x1c -> {
        while (in.hasRemaining()) readPart(in.get(), in.getLong(), in);
      }
      default -> Checks.check(tag == 0x2c, "record " + tag);
    }
  }

  void readPart(int tag, long id, ByteBuffer in) {
    if (tag < 0x20) roots.add(id);
    else in.getInt();
    switch (tag) {
      case 1, 2, 8 -> in.getLong();
      case 3 -> {
        List<String> stack = stacksByThread.get(in.getInt());
        int depth = in.getInt();
        if (depth >= 0) holdingMethods.computeIfAbsent(id, unused -> new TreeSet<>()).add(stack.get(depth));
      }
      case 0x20 -> classes.put(id, readClass(in));
      case 0x21 -> instances.put(id, new Instance(in.getLong(), take(in, in.getInt())));
      case 0x22 -> {
        int length = in.getInt();
        in.getLong();
        arrays.put(id, take(in, 8 * length));
      }
      case 0x23 -> arrays.put(id, take(in, in.getInt() * SIZE_BY_TYPE[in.get()]));
      default -> Checks.check(tag == 5 || tag == 7, "part " + tag);
    }
  }

  ClassDump readClass(ByteBuffer in) {
    ClassDump dump = new ClassDump(take(in, 6 * 8).getLong(), in.getInt(), new TreeMap<>(), new ArrayList<>());
    Checks.check(in.getShort() == 0, "a constant pool");
    for (int i = in.getChar(); i > 0; i--) dump.statics.put(strings.get(in.getLong()), value(in, in.get()));
    for (int i = in.getChar(); i > 0; i--) dump.fields.add(new Field(strings.get(in.getLong()), in.get()));
    return dump;
  }

  ClassDump named(String name) {
    return classes.get(classIds.get(name));
  }

  boolean has(long id) {
    return instances.containsKey(id) || arrays.containsKey(id) || classes.containsKey(id);
  }

  // Checks the instance's size and its references too.
  Map<String, Long> fieldsOf(long id) {
    Instance instance = instances.get(id);
    ByteBuffer in = instance.values.duplicate();
    Map<String, Long> values = new TreeMap<>();
    for (ClassDump level = classes.get(instance.type); level != null; level = classes.get(level.parent)) {
      for (Field field : level.fields) {
        long value = value(in, field.type);
        values.putIfAbsent(field.name, value);
        Checks.check(field.type != OBJECT || value == 0 || has(value) || field.name.equals("referent"), field.name);
      }
    }
    Checks.check(!in.hasRemaining() && in.limit() == classes.get(instance.type).instanceSize, "a wrong instance size");
    return values;
  }
}

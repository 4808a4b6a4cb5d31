// Compares the NullPointerException message for every instruction of some classes with HotSpot's.
//
// HotSpot works the message out from the top frame of the exception's backtrace. Pointing that frame at
// another instruction yields its message without running it. The layout is that of HotSpot 17.
import java.io.IOException;
import java.lang.invoke.MethodType;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

final class NullPointerMessages {
  private final NullPointerException exception = new NullPointerException();
  private final Method extendedMessage;
  private final Field methodNumber;
  private final Object[] backtrace;

  NullPointerMessages() throws ReflectiveOperationException {
    extendedMessage = opened(NullPointerException.class.getDeclaredMethod("getExtendedNPEMessage"));
    backtrace = (Object[]) opened(Throwable.class.getDeclaredField("backtrace")).get(exception);
    // getDeclaredField hides the fields of Method.
    Method allFields = opened(Class.class.getDeclaredMethod("getDeclaredFields0", boolean.class));
    methodNumber = opened(List.of((Field[]) allFields.invoke(Method.class, false)).stream()
        .filter(field -> field.getName().equals("slot")).findFirst().orElseThrow());
  }

  private static <T extends AccessibleObject> T opened(T member) {
    member.setAccessible(true);
    return member;
  }

  void compare(List<String> names, Corpus corpus, Judge judge, Tally tally) throws IOException, ReflectiveOperationException {
    for (String name : names) {
      // The names of locals come from the debug tables, if there are any.
      for (byte[] bytes : List.of(corpus.classes.get(name), Mutations.withoutDebugTables(corpus.classes.get(name)))) {
        compare(bytes, corpus, judge, tally);
      }
    }
    compare(CraftedClasses.nullSources(), corpus, judge, tally);
  }

  private void compare(byte[] bytes, Corpus corpus, Judge judge, Tally tally) throws IOException, ReflectiveOperationException {
    Map<String, Method> methods = new HashMap<>();
    try {
      for (Method method : new FreshLoader(corpus).define(bytes).getDeclaredMethods()) {
        MethodType type = MethodType.methodType(method.getReturnType(), method.getParameterTypes());
        methods.put(method.getName() + type.toMethodDescriptorString(), method);
      }
    } catch (LinkageError | SecurityException needsItsOwnLoader) {
      return;
    }
    for (String line : judge.nullPointerMessages(bytes)) {
      String[] parts = line.split("\t");
      Method method = methods.get(parts[0]);
      if (method == null) continue;
      String theirs = messageAt(method, Integer.parseInt(parts[1]));
      if (theirs.equals(parts[2])) {
        tally.agree(theirs.equals("null") ? "no message" : "same message");
      } else {
        tally.disagree(method + " at " + parts[1], theirs, parts[2]);
      }
    }
  }

  private String messageAt(Method method, int offset) throws ReflectiveOperationException {
    ((short[]) backtrace[0])[0] = (short) methodNumber.getInt(method);
    ((int[]) backtrace[1])[0] = offset << 16;
    ((Object[]) backtrace[2])[0] = method.getDeclaringClass();
    return String.valueOf(extendedMessage.invoke(exception));
  }
}

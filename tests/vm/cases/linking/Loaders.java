// Constraints between loaders, parallel loading, and module layers.
// fermata:
// fermata: -XX:CollectEvery=200
import java.lang.module.*;
import java.util.*;
import java.util.concurrent.*;
import jdk.internal.org.objectweb.asm.*;

public class Loaders implements Opcodes {
  static void constraints(boolean loadsFirst) throws Exception {
    Classes parent = new Classes(), child = new Classes(V17, parent);
    parent.declare(ACC_PUBLIC, "Token", Classes.OBJECT);
    Classes.method(parent.declare(ACC_PUBLIC, "Mint", Classes.OBJECT), ACC_PUBLIC | ACC_STATIC, "make", "()LToken;", code -> {
      Classes.construct(code, "Token");
      code.visitInsn(ARETURN);
    });
    byte[] forged = new Classes().declare(ACC_PUBLIC, "Token", Classes.OBJECT).toByteArray();
    if (loadsFirst) child.define(forged);
    Report.kind("call", () -> child.expression(code -> code.visitMethodInsn(INVOKESTATIC, "Mint", "make", "()LToken;", false))
        .evaluate().getClass());
    Report.kind("define", () -> child.define(forged));
  }

  // Neither class loads until both are being loaded.
  static class Parallel extends ClassLoader {
    static { registerAsParallelCapable(); }
    final CyclicBarrier both = new CyclicBarrier(2);

    @Override
    protected Class<?> findClass(String name) {
      try {
        both.await();
      } catch (Exception failure) {
        throw new AssertionError(failure);
      }
      byte[] bytes = new Classes().declare(ACC_PUBLIC, name, Classes.OBJECT).toByteArray();
      return defineClass(name, bytes, 0, bytes.length);
    }
  }

  static void parallel() throws Exception {
    Parallel loader = new Parallel();
    Thread other = Waits.start("other", () -> Class.forName("First", true, loader));
    System.out.println(Class.forName("Second", true, loader));
    other.join();
  }

  static void liars() {
    ClassLoader wrong = new ClassLoader() {
      @Override
      public Class<?> loadClass(String name) {
        return name.equals("Null") ? null : String.class;
      }
    };
    for (String name : List.of("Null", "Other", "[LOther;", "a/b", "[V", "", "[[I", "int")) {
      Report.value("forName " + name, () -> Class.forName(name, false, wrong));
    }
    Report.kind("prohibited", () -> new Classes().define(new Classes().declare(0, "java/lang/Mine", Classes.OBJECT).toByteArray()));
  }

  static ModuleFinder finderOf(ModuleDescriptor... descriptors) {
    Map<String, ModuleReference> references = new HashMap<>();
    for (ModuleDescriptor descriptor : descriptors) {
      references.put(descriptor.name(), new ModuleReference(descriptor, null) {
        public ModuleReader open() { throw new UnsupportedOperationException(); }
      });
    }
    return new ModuleFinder() {
      public Optional<ModuleReference> find(String name) { return Optional.ofNullable(references.get(name)); }
      public Set<ModuleReference> findAll() { return Set.copyOf(references.values()); }
    };
  }

  static void layers() throws Throwable {
    Classes classes = new Classes();
    ModuleFinder finder = finderOf(ModuleDescriptor.newModule("user").exports("user").build(),
        ModuleDescriptor.newModule("library").version("1.2").packages(Set.of("library")).build());
    Configuration resolved = ModuleLayer.boot().configuration().resolve(finder, ModuleFinder.of(), Set.of("user", "library"));
    ModuleLayer.Controller controller = ModuleLayer.defineModules(resolved, List.of(ModuleLayer.boot()), name -> classes);
    Module user = controller.layer().findModule("user").get(), library = controller.layer().findModule("library").get();
    Classes.method(classes.declare(ACC_PUBLIC, "library/Tool", Classes.OBJECT), ACC_PUBLIC | ACC_STATIC, "use", Classes.RESULT, code -> {
      Classes.construct(code, "java/lang/Error");
      code.visitInsn(ATHROW);
    });
    List<Runnable> steps = List.of(() -> {}, () -> controller.addReads(user, library), () -> controller.addExports(library, "library", user));
    for (int step = 0; step < steps.size(); step++) {
      steps.get(step).run();
      Classes.method(classes.declare(ACC_PUBLIC, "user/Step" + step, Classes.OBJECT), ACC_PUBLIC | ACC_STATIC, "run", Classes.RESULT, code -> {
        code.visitMethodInsn(INVOKESTATIC, "library/Tool", "use", Classes.RESULT, false);
        code.visitInsn(ARETURN);
      });
      try {
        classes.loadClass("user.Step" + step).getMethod("run").invoke(null);
      } catch (java.lang.reflect.InvocationTargetException failure) {
        System.out.println(failure.getCause() + " at " + failure.getCause().getStackTrace()[0]);
      }
    }
    Report.kind("defined twice", () -> ModuleLayer.boot().defineModules(resolved, name -> classes));
  }

  public static void main(String[] arguments) throws Throwable {
    constraints(true);
    constraints(false);
    parallel();
    liars();
    layers();
  }
}

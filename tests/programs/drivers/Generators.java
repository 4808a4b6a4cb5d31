import static net.bytebuddy.matcher.ElementMatchers.named;

import java.util.List;
import java.util.function.IntBinaryOperator;
import javassist.ClassPool;
import javassist.CtClass;
import javassist.CtNewMethod;
import net.bytebuddy.ByteBuddy;
import net.bytebuddy.implementation.FixedValue;
import net.sf.cglib.proxy.Enhancer;
import net.sf.cglib.proxy.MethodInterceptor;
import org.mockito.Mockito;

/** Makes classes at run time with Byte Buddy, cglib, Javassist and Mockito. */
public class Generators {
    public static class Greeter {
        public String greet(String name) { return "hello " + name; }
    }

    @SuppressWarnings("unchecked")
    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 20; i++) {
            System.out.println(new ByteBuddy().subclass(Greeter.class).method(named("greet"))
                    .intercept(FixedValue.value("buddy " + i)).make().load(Generators.class.getClassLoader())
                    .getLoaded().getConstructor().newInstance().greet("x"));
        }
        MethodInterceptor brackets = (self, method, values, proxy) -> "[" + proxy.invokeSuper(self, values) + "]";
        System.out.println(((Greeter) Enhancer.create(Greeter.class, brackets)).greet("cglib"));

        ClassPool pool = ClassPool.getDefault();
        CtClass divider = pool.makeClass("Divider");
        divider.addInterface(pool.get(IntBinaryOperator.class.getName()));
        divider.addMethod(CtNewMethod.make("public int applyAsInt(int a, int b) { try { return a / b; }"
                + " catch (ArithmeticException e) { return -1; } finally { System.out.println(a); } }", divider));
        var divide = (IntBinaryOperator) divider.toClass(Generators.class).getConstructor().newInstance();
        System.out.println(divide.applyAsInt(7, 2) + " " + divide.applyAsInt(7, 0));

        List<String> list = Mockito.mock(List.class);
        Mockito.when(list.get(Mockito.anyInt())).thenAnswer(call -> "item " + call.getArgument(0));
        System.out.println(list.get(4) + " " + Mockito.spy(new Greeter()).greet("spy"));
        try {
            Mockito.verify(list).clear();
        } catch (AssertionError unmet) {
            System.out.println(unmet.getMessage());
        }
    }
}

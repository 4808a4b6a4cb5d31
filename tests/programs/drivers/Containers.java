import com.esotericsoftware.kryo.Kryo;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.reflect.TypeToken;
import com.google.inject.AbstractModule;
import com.google.inject.Guice;
import com.google.inject.matcher.Matchers;
import com.thoughtworks.xstream.XStream;
import java.util.*;
import org.apache.logging.log4j.LogManager;
import org.springframework.context.annotation.*;

/** Libraries that live on reflection: Spring, Guice, Guava, Caffeine, Kryo, XStream and Log4j. */
public class Containers {
    public static class Stock {
        List<Integer> counts = new ArrayList<>(List.of(1, 2));
        public String describe() { return "stock " + counts; }
    }

    public static class Beans {
        @Bean public Stock stock() { return new Stock(); }
        @Bean public String report(Stock stock) { return stock.describe() + " injected"; }
    }

    public static void main(String[] args) {
        try (var spring = new AnnotationConfigApplicationContext(Beans.class)) {
            System.out.println(spring.getBean("report"));
        }
        System.out.println(Guice.createInjector(new AbstractModule() {
            @Override protected void configure() {
                bindInterceptor(Matchers.any(), Matchers.any(), call -> call.proceed() + " intercepted");
            }
        }).getInstance(Stock.class).describe());
        System.out.println(new TypeToken<TreeMap<String, int[]>>() {}.getSupertype(Map.class));
        var cache = Caffeine.newBuilder().maximumSize(100).executor(Runnable::run).<Integer, Integer>build(n -> n * n);
        System.out.println(java.util.stream.IntStream.range(0, 20000).parallel().map(n -> cache.get(n % 300)).sum());
        System.out.println(new XStream().toXML(new Kryo().copy(new Stock())));
        System.out.println(LogManager.getLogger().getName());
    }
}

// fermata:
// fermata: -XX:+SafepointALot -XX:CollectEvery=50 -XX:+VerifyHeap
// stock launcher: yes
import java.util.*;
import java.util.concurrent.*;
import 单例.双重检查;

public class Singleton {
  public static void main(String[] arguments) throws Exception {
    ExecutorService pool = Executors.newFixedThreadPool(4);
    CyclicBarrier together = new CyclicBarrier(4);
    Callable<双重检查> racer = () -> {
      together.await();
      双重检查 instance = 双重检查.获取();
      return instance.内容[0] == 42 ? instance : null;
    };
    Map<String, Integer> outcomes = new TreeMap<>();
    for (int round = 0; round < 40; round++) {
      双重检查.重置();
      Set<String> seen = new TreeSet<>();
      for (Future<双重检查> result : pool.invokeAll(Collections.nCopies(4, racer))) {
        seen.add(result.get() == 双重检查.获取() ? result.get().getClass().getName() : "another");
      }
      outcomes.merge(seen + " constructed " + 双重检查.构造次数, 1, Integer::sum);
    }
    pool.shutdown();
    System.out.println(outcomes);
  }
}

import java.util.Scanner;

/** One call of a loop that ends only when a method, which the compiler inlines as a constant, changes. */
public class HotLoop {
  static class Answer {
    static int get() {
      return 1;
    }
  }

  static volatile long rounds;

  static void loop() {
    int answer;
    while ((answer = Answer.get()) == 1) rounds++;
    System.out.println("the loop saw " + answer);
  }

  public static void main(String[] arguments) throws Exception {
    Checks.checkVm();
    System.out.println("ready");
    Scanner input = new Scanner(System.in);
    input.nextLine();
    Thread looping = Waits.start("loop", HotLoop::loop);
    while (rounds < 5_000_000) Thread.yield();
    System.out.println("done");
    input.nextLine();
    looping.join();
    System.out.println("done");
  }
}

/** Stops the world once, and names the VM. */
public class Collect {
    public static void main(String[] arguments) {
        System.gc();
        System.out.println(System.getProperty("java.vm.name"));
    }
}

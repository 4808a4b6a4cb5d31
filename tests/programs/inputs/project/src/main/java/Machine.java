public class Machine {
    static String name() { return System.getProperty("java.vm.name"); }
}

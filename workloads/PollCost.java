import java.lang.reflect.Method;

/** "PollCost KERNEL ITERATIONS" runs one of the Kernels that often, so that its time or its instructions can be counted. */
public final class PollCost {
    public static void main(String[] args) throws ReflectiveOperationException {
        Method iterate = Kernels.class.getDeclaredMethod("iterate", int.class);
        iterate.setAccessible(true);
        for (int left = Integer.parseInt(args[1]); left > 0; left--) iterate.invoke(null, Integer.parseInt(args[0]));
    }
}

import com.sun.jna.Callback;
import com.sun.jna.Library;
import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.PointerByReference;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Random;
import jnr.posix.POSIXFactory;
import net.jpountz.lz4.LZ4Factory;
import org.sqlite.Function;
import org.xerial.snappy.Snappy;

/** Calls C, and is called back, through JNA, JNR, SQLite, Snappy and LZ4. */
public class Bindings {
    public interface Comparison extends Callback { int compare(Pointer left, Pointer right); }
    public interface Routine extends Callback { Pointer run(Pointer argument); }

    public interface Libc extends Library {
        void qsort(Pointer base, long count, long size, Comparison comparison);
        int snprintf(byte[] buffer, long size, String format, Object... values);
        int pthread_create(PointerByReference thread, Pointer attributes, Routine routine, Pointer argument);
        int pthread_join(Pointer thread, Pointer result);
    }

    static void jna() {
        Libc libc = Native.load("c", Libc.class);
        int[] numbers = new Random(1).ints(3000).toArray();
        Memory memory = new Memory(4 * numbers.length);
        memory.write(0, numbers, 0, numbers.length);
        libc.qsort(memory, numbers.length, 4, (left, right) -> Integer.compare(left.getInt(0), right.getInt(0)));
        byte[] text = new byte[64];
        libc.snprintf(text, text.length, "%d %.3f %s", memory.getInt(0), Math.E, "varargs");
        System.out.println(Native.toString(text));
        Routine routine = argument -> {
            System.gc();
            System.out.println("on a thread of C's: " + Thread.currentThread().getThreadGroup().getName());
            return null;
        };
        PointerByReference thread = new PointerByReference();
        libc.pthread_create(thread, null, routine, null);
        libc.pthread_join(thread.getValue(), null);
        java.lang.ref.Reference.reachabilityFence(routine);
    }

    static void sqlite() throws SQLException {
        try (var connection = DriverManager.getConnection("jdbc:sqlite::memory:");
             var statement = connection.createStatement()) {
            Function.create(connection, "reversed", new Function() {
                @Override protected void xFunc() throws SQLException {
                    result(new StringBuilder(value_text(0)).reverse().toString());
                }
            });
            var rows = statement.executeQuery("with recursive n(i) as (select 1 union all select i + 1 from n"
                    + " where i < 20000) select max(reversed('名' || i)), sum(i) from n");
            System.out.println(rows.getString(1) + " " + rows.getLong(2));
            statement.execute("select * from absent");
        } catch (org.sqlite.SQLiteException expected) {
            System.out.println(expected.getMessage());
        }
    }

    public static void main(String[] args) throws Exception {
        jna();
        sqlite();
        var posix = POSIXFactory.getNativePOSIX();
        System.out.println(posix.isNative() + " " + posix.stat("/").isDirectory() + " " + posix.chdir("/absent") + " "
                + posix.errno());
        for (int size : new int[] {100, 100_000}) {
            byte[] data = Arrays.toString(new Random(2).ints(size, 0, 9).toArray()).getBytes();
            LZ4Factory lz4 = LZ4Factory.nativeInstance();
            byte[] packed = lz4.fastCompressor().compress(Snappy.uncompress(Snappy.compress(data)));
            System.out.println(packed.length + " "
                    + Arrays.equals(data, lz4.fastDecompressor().decompress(packed, data.length)));
        }
    }
}

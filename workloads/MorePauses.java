import java.lang.management.ManagementFactory;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import java.util.zip.Deflater;

/**
 * Further scenarios for ttsp, with the method and the output of Pauses: library calls that HotSpot runs as
 * one long intrinsic, and work that is mostly inside the VM. Usage: {@code MorePauses list | SCENARIO [seconds]}.
 */
public class MorePauses {
    static final int M = 1 << 20;
    static final long MS = 1_000_000;

    static volatile boolean running = true;
    static volatile Object sink;
    static volatile long[] progress; // operations finished, and when the last one finished
    static volatile long result;

    /** Builds an operation, whose result never changes, at 1/divisor of its full size. */
    interface Scenario {
        Callable<Long> create(int divisor) throws Exception;
    }

    static byte[] randomBytes(int length) {
        byte[] bytes = new byte[length];
        new SplittableRandom(1).nextBytes(bytes);
        return bytes;
    }

    static Callable<Long> checksum(Checksum sum, byte[] bytes) {
        return () -> {
            sum.reset();
            sum.update(bytes);
            return sum.getValue();
        };
    }

    static long throwFrom(int depth) {
        if (depth == 0) throw new IllegalStateException();
        return throwFrom(depth - 1) + 1;
    }

    static Map<String, Scenario> scenarios() {
        Map<String, Scenario> all = new LinkedHashMap<>();
        all.put("direct-buffer", divisor -> () -> (long) ByteBuffer.allocateDirect(128 * M / divisor).get(0));
        all.put("buffer-copy", divisor -> {
            ByteBuffer direct = ByteBuffer.allocateDirect(128 * M / divisor);
            byte[] bytes = randomBytes(direct.capacity());
            return () -> direct.put(0, bytes).getLong(bytes.length - 8);
        });
        all.put("crc32", divisor -> checksum(new CRC32(), randomBytes(128 * M / divisor)));
        all.put("crc32c", divisor -> checksum(new CRC32C(), randomBytes(128 * M / divisor)));
        all.put("sha-256", divisor -> {
            byte[] bytes = randomBytes(16 * M / divisor);
            return () -> ByteBuffer.wrap(MessageDigest.getInstance("SHA-256").digest(bytes)).getLong();
        });
        all.put("deflate", divisor -> {
            byte[] bytes = randomBytes(M / divisor), packed = new byte[2 * M];
            Deflater deflater = new Deflater();
            return () -> {
                deflater.reset();
                deflater.setInput(bytes);
                deflater.finish();
                return (long) deflater.deflate(packed);
            };
        });
        all.put("mod-pow", divisor -> {
            BigInteger modulus = new BigInteger(1, randomBytes(Math.max(64, 8192 / divisor))).setBit(0);
            return () -> modulus.shiftRight(3).modPow(BigInteger.valueOf(65537), modulus).longValue();
        });
        all.put("mismatch", divisor -> {
            byte[] bytes = randomBytes(128 * M / divisor), twin = bytes.clone();
            twin[twin.length - 1]++;
            return () -> (long) Arrays.mismatch(bytes, twin);
        });
        all.put("small-objects", divisor -> () -> {
            for (int i = 0; i < M / divisor; i++) sink = new long[i & 15];
            return 0L;
        });
        all.put("exceptions", divisor -> () -> {
            try {
                return throwFrom(2000 / divisor);
            } catch (IllegalStateException expected) {
                return 0L;
            }
        });
        all.put("intern", divisor -> () -> {
            long length = 0;
            for (int i = 0; i < M / 8 / divisor; i++) length += Integer.toString(i).intern().length();
            return length;
        });
        all.put("thread-info", divisor -> {
            long id = Thread.currentThread().getId();
            return () -> ManagementFactory.getThreadMXBean().getThreadInfo(id, 8).getThreadId();
        });
        all.put("thread-churn", divisor -> () -> {
            Thread[] threads = new Thread[4];
            for (int i = 0; i < threads.length; i++) (threads[i] = new Thread(() -> sink = new int[8])).start();
            for (Thread thread : threads) thread.join();
            return 0L;
        });
        return all;
    }

    static void work(Callable<Long> operation) {
        try {
            result = operation.call();
            for (long done = 1; running; done++) {
                progress = new long[] {done, System.nanoTime()};
                if (operation.call() != result) throw new Error("result changed");
                progress = new long[] {done + 1, System.nanoTime()};
            }
        } catch (Throwable failure) {
            failure.printStackTrace();
            System.exit(1);
        }
    }

    static long stopTheWorld(SplittableRandom random) {
        LockSupport.parkNanos(MS + random.nextLong(MS));
        long start = System.nanoTime();
        Thread.getAllStackTraces();
        return System.nanoTime() - start;
    }

    public static void main(String[] args) throws Exception {
        Scenario scenario = args.length > 0 ? scenarios().get(args[0]) : null;
        if (args.length == 1 && args[0].equals("list")) {
            scenarios().keySet().forEach(System.out::println);
            return;
        }
        if (scenario == null) {
            System.err.println("usage: java MorePauses list | SCENARIO [seconds]");
            System.exit(2);
        }
        long duration = (long) ((args.length > 1 ? Double.parseDouble(args[1]) : 2) * 1000 * MS);
        Callable<Long> small = scenario.create(1024), full = scenario.create(1);
        for (long start = System.nanoTime(); System.nanoTime() - start < 400 * MS; ) small.call();
        Thread worker = new Thread(null, () -> work(full), "worker", 32 * M);
        worker.start();
        SplittableRandom random = new SplittableRandom(1);
        for (long start = System.nanoTime(); System.nanoTime() - start < 500 * MS || progress == null; ) {
            stopTheWorld(random);
        }

        long[] before = progress, latencies = new long[(int) (duration / MS) + 1];
        int stops = 0;
        for (long start = System.nanoTime(); stops == 0 || System.nanoTime() - start < duration; ) {
            latencies[stops++] = stopTheWorld(random);
        }
        running = false;
        worker.join();
        Arrays.sort(latencies, 0, stops);
        System.out.printf(java.util.Locale.ROOT,
            "scenario=%s stops=%d p50_us=%.1f p99_us=%.1f max_us=%.1f ops_per_s=%.1f checksum=%x%n", args[0], stops,
            latencies[(stops - 1) / 2] / 1e3, latencies[(stops * 99 + 99) / 100 - 1] / 1e3, latencies[stops - 1] / 1e3,
            (progress[0] - before[0]) * 1e9 / Math.max(1, progress[1] - before[1]), result);
    }
}

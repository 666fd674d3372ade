import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Random;
import java.util.zip.Deflater;

/** Shapes MILLISECONDS SHAPE... burns that much CPU time in each shape of stack. */
public class Shapes {
    static final ThreadMXBean CLOCK = ManagementFactory.getThreadMXBean();
    static long nanoseconds;
    static volatile long sink;

    static long inner(long x) { for (int i = 0; i < 20000; i++) x = x * 31 + (x >>> 7); return x; }

    static long middle(long x) {
        return inner(x) + 1; // middle calls
    }

    static long outer(long x) {
        for (int i = 0; i < 20; i++)
            x = middle(x); // outer calls
        return x;
    }

    static void burn() {
        long end = CLOCK.getCurrentThreadCpuTime() + nanoseconds;
        while (CLOCK.getCurrentThreadCpuTime() < end)
            sink = outer(sink + 1);
    }

    static void descend(int depth) {
        if (depth == 1) burn(); else descend(depth - 1);
    }

    static void stairs(int depth) {
        if (depth % 200 == 0) burn();
        if (depth < 600) stairs(depth + 1);
    }

    /** Much of its time is in prologues, epilogues and the stubs of virtual calls. */
    interface Step { int next(int x); }
    static class One implements Step { public int next(int x) { return first(x) + 1; } }
    static class Two implements Step { public int next(int x) { return second(x) + 2; } }
    static class Three implements Step { public int next(int x) { return third(x) + 3; } }
    static int first(int x) { return x * 3; }
    static int second(int x) { return x * 5; }
    static int third(int x) { return x * 7; }

    static int dispatch(Step[] steps, int x) {
        for (int i = 0; i < 3000; i++) x = steps[i % 3].next(x);
        return x;
    }

    static void calls() {
        Step[] steps = { new One(), new Two(), new Three() };
        long end = CLOCK.getCurrentThreadCpuTime() + nanoseconds;
        while (CLOCK.getCurrentThreadCpuTime() < end)
            for (int i = 0; i < 10; i++) sink = dispatch(steps, (int) sink);
    }

    static void compress() {
        byte[] input = new byte[1 << 18], output = new byte[1 << 19];
        new Random(1).nextBytes(input);
        long end = CLOCK.getCurrentThreadCpuTime() + nanoseconds;
        while (CLOCK.getCurrentThreadCpuTime() < end) {
            Deflater deflater = new Deflater();
            deflater.setInput(input);
            deflater.finish();
            deflater.deflate(output);
            deflater.end();
        }
    }

    static class CalledBack { static { burn(); } }

    /** A virtual thread has no clock of its own, so its creator watches the carrier's. */
    static volatile boolean done;

    static void mounted() {
        while (!done) {
            sink = outer(sink + 1);
            Thread.yield();
        }
    }

    static void virtual() throws Exception {
        Thread thread = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class)
                .invoke(null, (Runnable) Shapes::mounted);
        for (long used = 0; used < nanoseconds; Thread.sleep(20)) {
            used = 0;
            for (Thread carrier : Thread.getAllStackTraces().keySet())
                if (carrier.getName().startsWith("ForkJoinPool"))
                    used += CLOCK.getThreadCpuTime(carrier.getId());
        }
        done = true;
        thread.join();
    }

    static void nap() throws Exception {
        for (int i = 0; i < 8; i++) Thread.sleep(40); // An ordinary user sees no short one.
    }

    static void run(String shape) throws Exception {
        switch (shape) {
        case "burn": burn(); break;
        case "stairs": stairs(1); break;
        case "calls": calls(); break;
        case "native": compress(); break;
        case "callback": Class.forName("Shapes$CalledBack"); break;
        case "virtual": virtual(); break;
        case "nap": nap(); break;
        case "named":
            Thread thread = new Thread(Shapes::burn, "a worker with a long name, \u00e9\u4e16\ud83d\ude00");
            thread.start();
            thread.join();
            break;
        default: descend(Integer.parseInt(shape));
        }
    }

    public static void main(String[] words) throws Exception {
        nanoseconds = Long.parseLong(words[0]) * 1000000;
        for (int i = 1; i < words.length; i++) run(words[i]);
    }
}

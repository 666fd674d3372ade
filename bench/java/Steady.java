import java.lang.management.ManagementFactory;

/** Does a fixed amount of work below 50 frames, and prints the CPU time that it took once warm. */
public class Steady {
    static long descend(int depth, long x) {
        if (depth > 0) return descend(depth - 1, x) + 1;
        for (int i = 0; i < 10000; i++) x = x * 31 + (x >>> 7);
        return x;
    }

    public static void main(String[] words) {
        long x = 1, start = 0;
        for (int round = -20000; round < 100000; round++) {
            if (round == 0) start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
            x = descend(50, x);
        }
        System.out.println(ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - start + " " + x);
    }
}

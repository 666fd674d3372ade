import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.function.LongUnaryOperator;

/**
 * Turnover FOLDER MILLISECONDS runs one class after another, all alike but for their names. Each is
 * compiled, deoptimised and unloaded, so the next takes its addresses. Prints when each one ran.
 */
public class Turnover extends ClassLoader {
    static volatile long sink;

    LongUnaryOperator define(String template, String name) throws Exception {
        byte[] bytes = template.replace("Brief0000", name).getBytes(StandardCharsets.ISO_8859_1);
        return (LongUnaryOperator) defineClass(name, bytes, 0, bytes.length).getConstructor()
                .newInstance();
    }

    static void live(String template, String name, int calls) throws Exception {
        long start = System.nanoTime();
        LongUnaryOperator brief = new Turnover().define(template, name);
        for (int i = 0; i < calls; i++) sink += brief.applyAsLong(i);
        // A branch that was never taken, and so was not compiled.
        for (int i = 0; i < 50; i++) sink += brief.applyAsLong(-1);
        System.out.println(name + " " + start + " " + System.nanoTime());
    }

    public static void main(String[] words) throws Exception {
        String template = new String(Files.readAllBytes(Paths.get(words[0], "Brief0000.class")),
                StandardCharsets.ISO_8859_1);
        long nanoseconds = Long.parseLong(words[1]) * 1000000;
        for (int n = 1; ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < nanoseconds; n++) {
            live(template, "Brief" + (1000 + n), n % 8 == 0 ? 60000 : 4000);
            System.gc();
        }
    }
}

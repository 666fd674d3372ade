import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.locks.LockSupport;

/** Two threads that wait for each other's monitor, one that is parked, and one that reads. */
public class Hangs {
    static final Object LEFT = new Object(), RIGHT = new Object();
    static final CyclicBarrier BOTH_HOLD = new CyclicBarrier(2);

    static void take(Object held, Object wanted) {
        synchronized (held) {
            try {
                BOTH_HOLD.await();
            } catch (Exception problem) {
                throw new IllegalStateException(problem);
            }
            synchronized (wanted) {
                throw new IllegalStateException();
            }
        }
    }

    static void transfer() {
        take(LEFT, RIGHT);
    }

    static void audit() {
        take(RIGHT, LEFT);
    }

    static void idle() {
        LockSupport.parkNanos(120_000_000_000L);
        System.exit(1);
    }

    static void awaitInput() throws Exception {
        System.out.println("started");
        System.in.read();
    }

    static void start(Runnable job, String name, Thread.State state) {
        Thread thread = new Thread(job, name);
        thread.start();
        while (state != null && thread.getState() != state) {
            Thread.yield();
        }
    }

    public static void main(String[] arguments) throws Exception {
        start(Hangs::transfer, "the transfer", null);
        start(Hangs::audit, "the audit", Thread.State.BLOCKED);
        start(Hangs::idle, "a name of over fifteen bytes", Thread.State.TIMED_WAITING);
        awaitInput();
    }
}

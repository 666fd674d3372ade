import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.ReentrantLock;

/** One thread keeps a monitor and then a lock for 100 ms, while another wants each. */
public class Contended {
    static final Object monitor = new Object();
    static final ReentrantLock lock = new ReentrantLock();
    static final Semaphore isHeld = new Semaphore(0), wasServed = new Semaphore(0);
    static int served;

    static void keep() throws InterruptedException {
        isHeld.release();
        Thread.sleep(100);
    }

    static void flushInMonitor() throws InterruptedException {
        synchronized (monitor) {
            keep();
        }
    }

    static void flushInLock() throws InterruptedException {
        lock.lock();
        keep();
        lock.unlock();
    }

    static void serveInMonitor() {
        synchronized (monitor) {
            served++;
        }
    }

    static void serveInLock() {
        lock.lock();
        served++;
        lock.unlock();
    }

    static void flush() {
        try {
            while (true) {
                flushInMonitor();
                wasServed.acquire();
                flushInLock();
                wasServed.acquire();
            }
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Thread flusher = new Thread(Contended::flush, "flusher");
        flusher.setDaemon(true);
        flusher.start();
        for (int round = 0; round < 3; round++) {
            isHeld.acquire();
            serveInMonitor();
            wasServed.release();
            isHeld.acquire();
            serveInLock();
            wasServed.release();
        }
    }
}

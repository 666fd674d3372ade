import java.util.function.LongUnaryOperator;

/** The class that Turnover copies. */
public class Brief0000 implements LongUnaryOperator {
    static long spin(long x) {
        for (int i = 0; i < 1000; i++) x = x * 31 + (x >>> 7);
        return x;
    }

    public long applyAsLong(long x) {
        return x < 0 ? spin(spin(x)) : spin(x);
    }
}

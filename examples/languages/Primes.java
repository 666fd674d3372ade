/** Counts primes, as primes.c does. */
public class Primes {
    static boolean isPrime(int number) {
        for (int divisor = 2; divisor * divisor <= number; divisor++) {
            if (number % divisor == 0) return false;
        }
        return true;
    }

    static int countInJava(int limit) {
        int count = 0;
        for (int number = 2; number < limit; number++) {
            if (isPrime(number)) count++;
        }
        return count;
    }

    public static void main(String[] arguments) {
        System.out.print("Java: ");
        System.out.println(countInJava(2_000_000));
    }
}

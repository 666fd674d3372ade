/* Counts the primes below a limit, by trial division. */
#include <stdbool.h>
#include <stdio.h>

static bool is_prime(int number)
{
	for (int divisor = 2; divisor * divisor <= number; divisor++)
		if (number % divisor == 0)
			return false;
	return true;
}

static int count_in_c(int limit)
{
	int count = 0;

	for (int number = 2; number < limit; number++)
		count += is_prime(number);
	return count;
}

int main(void)
{
	printf("C: %d\n", count_in_c(2000000));
	return 0;
}

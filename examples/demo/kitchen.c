/* A small program to profile. Two threads name themselves and work, while a child is forked,
 * renames itself, and then execs this program anew to do something else. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEPT_APART __attribute__((noinline))

enum {
	NUMBERS = 200000
};

static volatile uint64_t result;

static inline uint64_t scramble(uint64_t number)
{
	number ^= number << 13;
	number ^= number >> 7;
	return number ^ number << 17;
}

static int compare_numbers(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

KEPT_APART void sort_numbers(int rounds)
{
	static uint64_t numbers[NUMBERS] = { 1 };

	for (int round = 0; round < rounds; round++) {
		for (int i = 1; i < NUMBERS; i++)
			numbers[i] = scramble(numbers[i - 1] + (uint64_t)i);
		qsort(numbers, NUMBERS, sizeof(*numbers), compare_numbers);
	}
	result = numbers[0];
}

KEPT_APART int is_prime(unsigned number)
{
	for (unsigned divisor = 2; divisor * divisor <= number; divisor++)
		if (number % divisor == 0)
			return 0;
	return 1;
}

KEPT_APART void count_primes(unsigned limit)
{
	uint64_t count = 0;

	for (unsigned number = 2; number < limit; number++)
		count += (uint64_t)is_prime(number);
	result = count;
}

KEPT_APART void format_numbers(int count)
{
	char text[64];

	for (int i = 0; i < count; i++)
		result = (uint64_t)snprintf(text, sizeof(text), "%g", i * 0.37);
}

static void *sorter(void *unused)
{
	pthread_setname_np(pthread_self(), "sorter");
	sort_numbers(12);
	return unused;
}

static void *sieve(void *unused)
{
	pthread_setname_np(pthread_self(), "sieve");
	count_primes(1500000);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t threads[2];

	alarm(60);
	if (argc > 1) {
		format_numbers(800000);
		return 0;
	}
	pid_t child = fork();

	if (!child) {
		pthread_setname_np(pthread_self(), "apprentice");
		count_primes(700000);
		execl(argv[0], argv[0], "format", (char *)NULL);
		_exit(1);
	}
	if (pthread_create(&threads[0], NULL, sorter, NULL) ||
	    pthread_create(&threads[1], NULL, sieve, NULL))
		return 1;
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
	return child < 0 || waitpid(child, NULL, 0) < 0;
}

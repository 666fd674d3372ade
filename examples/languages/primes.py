"""Counts primes, as primes.c does."""

from math import isqrt


def is_prime(number: int) -> bool:
    return all(number % divisor for divisor in range(2, isqrt(number) + 1))


def count_in_python(limit: int) -> int:
    return sum(is_prime(number) for number in range(2, limit))


print("Python:", count_in_python(200_000))

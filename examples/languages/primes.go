// Counts primes, as primes.c does.
package main

import "fmt"

func isPrime(number int32) bool {
	for divisor := int32(2); divisor*divisor <= number; divisor++ {
		if number%divisor == 0 {
			return false
		}
	}
	return true
}

func countInGo(limit int32) int {
	count := 0
	for number := int32(2); number < limit; number++ {
		if isPrime(number) {
			count++
		}
	}
	return count
}

func main() {
	fmt.Println("Go:", countInGo(2_000_000))
}

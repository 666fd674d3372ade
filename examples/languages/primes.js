// Counts primes, as primes.c does.

/** @param {number} number */
function isPrime(number) {
  for (let divisor = 2; divisor * divisor <= number; divisor++) {
    if (number % divisor === 0) return false;
  }
  return true;
}

/** @param {number} limit */
function countInJavaScript(limit) {
  let count = 0;
  for (let number = 2; number < limit; number++) {
    if (isPrime(number)) count++;
  }
  return count;
}

console.log("JavaScript:", countInJavaScript(2_000_000));

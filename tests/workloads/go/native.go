// The same for a call into C.
package main

// __attribute__((noinline)) void c_work(void) { for (volatile long i = 0; i < 500000; i++); }
import "C"

//go:noinline
func callsC() {
	C.c_work()
}

func init() {
	steps = append(steps, callsC)
}

// Spends its time where a Go stack is hard to follow: in an inlined call, on the thread's own
// stack, in the clock and in a signal handler.
package main

import (
	"os"
	"runtime"
	"syscall"
	"time"
)

var sink uint64
var steps = []func(){computes, walksStack, readsClock, takesSignals}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_THREAD, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func mix(x uint64) uint64 {
	for i := 0; i < 1000; i++ {
		x = x*6364136223846793005 ^ x>>29 // in mix
	}
	return x
}

//go:noinline
func computes() {
	x := sink + 1
	for i := 0; i < 100; i++ {
		x = mix(x) // calls mix
	}
	sink = x
}

//go:noinline
func walksStack() {
	callers := make([]uintptr, 32)
	for i := 0; i < 1000; i++ {
		runtime.Callers(0, callers)
	}
}

//go:noinline
func readsClock() {
	for i := 0; i < 10000; i++ {
		time.Now()
	}
}

//go:noinline
func takesSignals() {
	for i := 0; i < 100; i++ {
		syscall.Tgkill(os.Getpid(), syscall.Gettid(), syscall.SIGURG)
	}
}

func main() {
	runtime.LockOSThread()
	for _, step := range steps {
		for end := cpuTime() + 150*time.Millisecond; cpuTime() < end; {
			step()
		}
	}
}

/* Two stacks take turns inside functions that end in a jump. Exits with 0 if each had its turns. */
#include <ucontext.h>

static ucontext_t host, guest;
static char guest_stack[65536];
static volatile int guest_turns;

__attribute__((noipa)) int yield_to_host(void)
{
	return swapcontext(&guest, &host);
}

__attribute__((noipa)) int yield_to_guest(void)
{
	return swapcontext(&host, &guest);
}

static void run_guest(void)
{
	for (;;) {
		guest_turns++;
		yield_to_host();
	}
}

int main(void)
{
	getcontext(&guest);
	guest.uc_stack = (stack_t){ .ss_sp = guest_stack, .ss_size = sizeof(guest_stack) };
	makecontext(&guest, run_guest, 0);
	for (int turn = 0; turn < 3; turn++)
		yield_to_guest();
	return guest_turns != 3;
}

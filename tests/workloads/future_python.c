/* Looks like a CPython 3.99, whose structs nobody knows. Link it with -rdynamic. */
#include <time.h>

const unsigned long Py_Version = 0x036300f0;
char _PyRuntime[4096], PyCode_Type[512];

__attribute__((noinline)) void _PyEval_EvalFrameDefault(void)
{
	while (clock() < CLOCKS_PER_SEC / 10)
		for (volatile int turn = 0; turn < 100000; turn++)
			continue;
}

int main(void)
{
	for (;;)
		_PyEval_EvalFrameDefault();
}

/* Runs a Python file through the shared library that it is given, which it loads late. */
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char **words)
{
	void *library = count > 2 ? dlopen(words[1], RTLD_NOW | RTLD_GLOBAL) : NULL;
	int (*run)(int count, char **words) = library ? dlsym(library, "Py_BytesMain") : NULL;

	if (!run) {
		fprintf(stderr, "%s\n", dlerror());
		return 2;
	}
	return run(count - 1, words + 1);
}

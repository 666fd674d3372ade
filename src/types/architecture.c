#include "types/architecture.h"

#include "base/text.h"

enum architecture architecture_from_name(const char *name)
{
	/* The first match wins. */
	static const struct {
		const char *prefix;
		enum architecture architecture;
	} names[] = {
		{ "x86_64", ARCHITECTURE_X86_64 }, { "amd64", ARCHITECTURE_X86_64 },
		{ "x86", ARCHITECTURE_X86 },	   { "i386", ARCHITECTURE_X86 },
		{ "i486", ARCHITECTURE_X86 },	   { "i586", ARCHITECTURE_X86 },
		{ "i686", ARCHITECTURE_X86 },	   { "aarch64", ARCHITECTURE_AARCH64 },
		{ "arm64", ARCHITECTURE_AARCH64 }, { "arm", ARCHITECTURE_ARM },
	};

	for (size_t i = 0; name && i < ARRAY_SIZE(names); i++)
		if (text_starts_with(name, names[i].prefix))
			return names[i].architecture;
	return ARCHITECTURE_UNKNOWN;
}

enum architecture architecture_of_host(void)
{
#if defined(__x86_64__)
	return ARCHITECTURE_X86_64;
#elif defined(__i386__)
	return ARCHITECTURE_X86;
#elif defined(__aarch64__)
	return ARCHITECTURE_AARCH64;
#elif defined(__arm__)
	return ARCHITECTURE_ARM;
#else
	return ARCHITECTURE_UNKNOWN;
#endif
}

/* The processor that a recording or an object is for, which need not be the host's. */
#pragma once

enum architecture {
	ARCHITECTURE_UNKNOWN,
	ARCHITECTURE_X86_64,
	ARCHITECTURE_X86,
	ARCHITECTURE_AARCH64,
	ARCHITECTURE_ARM,
};

/* From a name such as `uname -m` prints, or NULL. */
enum architecture architecture_from_name(const char *name);
enum architecture architecture_of_host(void);

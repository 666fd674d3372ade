/* Stands in for Capstone in the dynamically linked command, and loads it at the first use. Its
 * 80,000 relocations would otherwise take half of every command's start. */
#include <capstone.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>

#define TEXT_OF(number) #number
#define SONAME(major) "libcapstone.so." TEXT_OF(major)
#define LATE(function) __typeof__(function) *function

static struct {
	LATE(cs_open);
	LATE(cs_close);
	LATE(cs_strerror);
	LATE(cs_option);
	LATE(cs_malloc);
	LATE(cs_free);
	LATE(cs_insn_group);
	LATE(cs_disasm_iter);
	cs_err failure;
	char cause[256];
} late;

#define FIND(function) (late.function = dlsym(library, #function))

static void load(void)
{
	errno = 0;
	void *library = dlopen(SONAME(CS_API_MAJOR), RTLD_LAZY | RTLD_LOCAL);

	if (library && FIND(cs_open) && FIND(cs_close) && FIND(cs_strerror) && FIND(cs_option) &&
	    FIND(cs_malloc) && FIND(cs_free) && FIND(cs_insn_group) && FIND(cs_disasm_iter))
		return;
	late.failure = errno == ENOMEM ? CS_ERR_MEM : CS_ERR_VERSION;
	snprintf(late.cause, sizeof(late.cause), "%s", dlerror());
}

cs_err cs_open(cs_arch arch, cs_mode mode, csh *handle)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	return late.failure ?: late.cs_open(arch, mode, handle);
}

const char *cs_strerror(cs_err code)
{
	return late.failure ? late.cause : late.cs_strerror(code);
}

/* The others take what only a cs_open() that worked can give. */

cs_err cs_close(csh *handle)
{
	return late.cs_close(handle);
}

cs_err cs_option(csh handle, cs_opt_type type, size_t value)
{
	return late.cs_option(handle, type, value);
}

cs_insn *cs_malloc(csh handle)
{
	return late.cs_malloc(handle);
}

void cs_free(cs_insn *insn, size_t count)
{
	late.cs_free(insn, count);
}

bool cs_insn_group(csh handle, const cs_insn *insn, unsigned int group_id)
{
	return late.cs_insn_group(handle, insn, group_id);
}

bool cs_disasm_iter(csh handle, const uint8_t **code, size_t *size, uint64_t *address,
		    cs_insn *insn)
{
	return late.cs_disasm_iter(handle, code, size, address, insn);
}

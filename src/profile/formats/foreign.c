#include "profile/formats/foreign.h"

#include <string.h>

#define ANYWHERE SIZE_MAX
#define MARK(offset, bytes) offset, bytes, sizeof(bytes) - 1

#define USE_PPROF "Convert it with `pprof -proto PROGRAM FILE > out.pb.gz`."
#define USE_FLAMEGRAPH(script) "Convert it with `" script " FILE`, from the FlameGraph scripts."
#define USE_ITS_SOURCE "Give the perf.data, pprof file or folded stacks that it was made from."
#define GPERFTOOLS "a CPU profile of gperftools", USE_PPROF

enum {
	SEARCHED_SIZE = 4096
};

static const struct foreign_format {
	size_t offset;
	const char *mark;
	size_t size;
	const char *name;
	const char *remedy;
} formats[] = {
	{ MARK(0, "PERFILE2"), "a gzipped recording",
	  "Unpack it with gunzip, or pipe it in from zcat." },
	{ MARK(0, "\x28\xb5\x2f\xfd"), "packed with zstd", "Unpack it with `zstd -d FILE`." },
	{ MARK(0, "\3757zXZ\0"), "packed with xz", "Unpack it with `xz -d FILE`." },
	{ MARK(4, "1AY&SY"), "packed with bzip2", "Unpack it with `bzip2 -d FILE`." },
	{ MARK(0, "PK\3\4"), "a zip archive", "Unpack it with `unzip FILE`." },
	{ MARK(257, "ustar"), "a tar archive", "Unpack it with `tar xf FILE`." },

	/* The words 0, 3 and 0, of 64 or 32 bits, in either order of bytes. */
	{ MARK(0, "\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0\0\0\0\0"), GPERFTOOLS },
	{ MARK(0, "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\3\0\0\0\0"), GPERFTOOLS },
	{ MARK(0, "\0\0\0\0\3\0\0\0\0\0\0\0"), GPERFTOOLS },
	{ MARK(0, "\0\0\0\0\0\0\0\3\0\0\0\0"), GPERFTOOLS },
	{ MARK(0, "heap profile:"), "a heap profile of gperftools or Go, as text", USE_PPROF },
	{ MARK(0, "goroutine profile:"), "a profile of Go, as text", "Fetch it without ?debug=1." },
	{ MARK(0, "heap_v2/"), "a heap profile of jemalloc",
	  "Convert it with `jeprof --collapsed PROGRAM FILE`." },
	{ MARK(0, "FLR\0"), "a recording of Java Flight Recorder",
	  "Convert it with `jfrconv -o collapsed FILE out.folded`, from async-profiler." },
	{ MARK(0, "go 1."), "an execution trace of Go",
	  "Take a profile from it with `go tool trace -pprof=sched FILE > out.pb.gz`." },
	{ MARK(0, "SIMPLEPERF"), "a trace that simpleperf has exported", USE_ITS_SOURCE },
	{ MARK(0, "gmon\1"), "a profile of gprof",
	  "It has no stacks. Read it with `gprof PROGRAM FILE`." },

	{ MARK(ANYWHERE, "\ncreator: callgrind"), "a profile of Callgrind",
	  "It has no stacks. Read it with `callgrind_annotate FILE`." },
	{ MARK(ANYWHERE, "\n# Total Lost Samples"), "the text of perf report",
	  "Give the perf.data, or the text of `perf script`." },
	{ MARK(ANYWHERE, "Full thread dump "), "a thread dump of Java",
	  USE_FLAMEGRAPH("stackcollapse-jstack.pl") },
	{ MARK(ANYWHERE, "@[\n"), "the output of bpftrace",
	  USE_FLAMEGRAPH("stackcollapse-bpftrace.pl") },
	{ MARK(ANYWHERE, "FUNCTION:NAME"), "the output of DTrace",
	  USE_FLAMEGRAPH("stackcollapse.pl") },
	{ MARK(0, "Analysis of sampling "), "the output of sample, of macOS",
	  USE_FLAMEGRAPH("stackcollapse-sample.awk") },
	{ MARK(ANYWHERE, "\"callFrame\""), "a CPU profile of Chrome or Node.js",
	  "Open it in their developer tools, or record with `perfline record -- node ...`." },
	{ MARK(ANYWHERE, "speedscope.app/file-format"), "a file of speedscope", USE_ITS_SOURCE },
	{ MARK(0, "{\"meta\":"), "a file of the Firefox Profiler", USE_ITS_SOURCE },
	{ MARK(ANYWHERE, "<svg"), "a picture", USE_ITS_SOURCE },
	{ MARK(ANYWHERE, "<html"), "a web page", USE_ITS_SOURCE },
};

const struct foreign_format *foreign_format_of(const void *head, size_t size)
{
	for (const struct foreign_format *at = formats; at < formats + ARRAY_SIZE(formats); at++) {
		if (at->offset == ANYWHERE
			    ? !!memmem(head, MIN(size, SEARCHED_SIZE), at->mark, at->size)
			    : size >= at->offset + at->size &&
				      !memcmp((const char *)head + at->offset, at->mark, at->size))
			return at;
	}
	return NULL;
}

struct error *foreign_format_error(const struct foreign_format *format, const char *reason)
{
	if (format)
		return error_with_remedy(error_new(ERROR_UNSUPPORTED, "it is %s", format->name),
					 "%s", format->remedy);
	return error_with_remedy(
		error_new(
			ERROR_FORMAT,
			"not a perf.data recording, a pprof file or folded stacks, nor the text of "
			"perf script (%s)",
			reason),
		"Make a recording with `perfline record -- COMMAND`. Folded stacks have lines such "
		"as \"main;work 12\".");
}

/* Any bytes as a perf map and as a jitdump, read as they grow. */
#include <sys/mman.h>

#include "base/file.h"
#include "symbols/jit/image.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	CLEANUP(jit_history_deinit) struct jit_history history = { 0 };
	AUTO_CLOSE int fd = memfd_create("jit", 0);
	struct perf_map_reader map = { 0 };
	struct jitdump_reader dump = { 0 };
	const size_t cuts[] = { 0, size / 2, size };

	for (size_t i = 0; i < 2; i++) {
		if (file_write_all(fd, bytes + cuts[i], cuts[i + 1] - cuts[i]))
			abort();
		perf_map_read(&map, fd, (struct perf_map_dates){ i, i + 1 }, &history);
		jitdump_read(&dump, fd, &history);
	}
	perf_map_finish(&map, fd, &history);
	vector_for_each(code, &history.codes)
		if (!*code->name || !jit_history_find(&history, code->start + code->size - 1, 0))
			abort();
	return 0;
}

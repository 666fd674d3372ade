#include "support/seeds.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/containers/hash.h"
#include "base/file.h"
#include "support/test.h"

/* A fuzzer does best with small ones. */
#define SEED_MAX (8 * KIB)

void test_seed(const char *target, const void *bytes, size_t size)
{
	const char *folder = getenv("TEST_SEEDS");
	char path[PATH_MAX];

	if (!folder || size > SEED_MAX)
		return;
	snprintf(path, sizeof(path), "%s/%s", folder, target);
	mkdir(path, 0777);
	snprintf(path, sizeof(path), "%s/%s/%016" PRIx64, folder, target,
		 hash_bytes(bytes, size, 0));
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

	assert_int_equal(file_write_all(fd, bytes, size), 0);
}

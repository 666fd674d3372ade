#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/cleanup.h"
#include "proc/proc.h"
#include "support/test.h"
#include "support/tree.h"

static bool is_alike_with(const char *file, const char *text)
{
	static int serial;
	char folder[PATH_MAX];

	snprintf(folder, sizeof(folder), "%s", tree_file(text, "%d/%s", ++serial, file));
	*strrchr(folder, '/') = '\0';
	AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	assert_true(fd >= 0);
	return cgroup_is_like_its_children(fd);
}

TEST(a_cgroup_with_a_limit_is_unlike_its_children)
{
	assert_true(is_alike_with("memory.max", "max\n"));
	assert_true(is_alike_with("cpu.max", "max 100000\n"));
	assert_true(is_alike_with("cpuset.cpus", "\n"));
	assert_true(is_alike_with("cgroup.subtree_control", ""));
	assert_false(is_alike_with("memory.max", "1073741824\n"));
	assert_false(is_alike_with("cpu.max", "50000 100000\n"));
	assert_false(is_alike_with("cpu.weight", "10\n"));
	assert_false(is_alike_with("cpuset.cpus", "0-1\n"));
	assert_false(is_alike_with("cgroup.subtree_control", "cpu memory\n"));
}

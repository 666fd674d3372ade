#include "record/wakeup.h"

#include <errno.h>
#include <sys/eventfd.h>

struct error *wakeup_create(int *fd)
{
	*fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	return *fd < 0 ? error_from_errno(errno, "cannot create an eventfd") : NULL;
}

void wakeup_send(int fd)
{
	int saved = errno;

	eventfd_write(fd, 1);
	errno = saved;
}

void wakeup_clear(int fd)
{
	eventfd_t count;

	eventfd_read(fd, &count);
}

/* spinner spin SLOT     works whenever its slot holds rounds to do
 * spinner orphan SLOT   the same on a second thread, after the first has exited
 * spinner wait SLOT...  gives those slots work, and ends when it is done, however slow that is */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	SLOTS = 8,
	ROUNDS = 150,
};

static volatile unsigned long *rounds;

__attribute__((noipa)) static void *spin(void *slot)
{
	static char zeros[1 << 16];
	int fd = open("/dev/zero", O_RDONLY);

	while (read(fd, zeros, sizeof(zeros)) > 0) {
		for (int turn = 0; turn < 500000; turn++)
			__asm__ volatile("");
		while (!rounds[atoi(slot)])
			usleep(100000);
		rounds[atoi(slot)]--;
	}
	exit(1);
}

static void wait_for(char **slots)
{
	for (char **slot = slots; *slot; slot++)
		rounds[atoi(*slot)] = ROUNDS;
	for (; *slots; slots++) {
		while (rounds[atoi(*slots)])
			usleep(50000);
	}
}

int main(int count, char **arguments)
{
	int fd = open("/tmp/rounds", O_RDWR);
	pthread_t thread;

	rounds = mmap(NULL, SLOTS * sizeof(*rounds), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (count < 3 || rounds == MAP_FAILED)
		return 2;
	if (!strcmp(arguments[1], "spin"))
		spin(arguments[2]);
	if (!strcmp(arguments[1], "orphan") && !pthread_create(&thread, NULL, spin, arguments[2]))
		pthread_exit(NULL);
	wait_for(arguments + 2);
	return 0;
}

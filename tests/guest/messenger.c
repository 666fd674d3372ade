/* messenger listen FIFO     reads from the FIFO for ever
 * messenger tell FIFO PID   lets that listener wait, and then wakes it, twice */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	WORDS = 2,
	NAP_MICROSECONDS = 200000,
};

__attribute__((noipa)) static void await_word(int fifo)
{
	char word;

	if (read(fifo, &word, 1) != 1)
		exit(1);
}

__attribute__((noipa)) static void send_word(int fifo)
{
	if (write(fifo, "x", 1) != 1)
		exit(1);
}

__attribute__((noipa)) static void nap(void)
{
	if (usleep(NAP_MICROSECONDS))
		exit(1);
}

static void await_listener(const char *pid)
{
	char path[64], place[64] = "";

	snprintf(path, sizeof(path), "/proc/%s/wchan", pid);
	while (!strstr(place, "pipe_read")) {
		FILE *file = fopen(path, "r");

		if (!file || !fgets(place, sizeof(place), file))
			exit(1);
		fclose(file);
		usleep(10000);
	}
}

int main(int count, char **arguments)
{
	int fifo = count < 3 ? -1 : open(arguments[2], O_RDWR);

	if (fifo < 0)
		return 2;
	while (!strcmp(arguments[1], "listen"))
		await_word(fifo);
	if (count < 4)
		return 2;
	for (int word = 0; word < WORDS; word++) {
		await_listener(arguments[3]);
		nap();
		send_word(fifo);
	}
	await_listener(arguments[3]);
	return 0;
}

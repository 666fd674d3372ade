/* Forks twice and exits with status 3. The daemon waits until that has happened, burns 100 ms, and
 * with an argument then stays. */
#include "burn.h"

BURNER(serve)

int main(int count, char **words)
{
	int parent_alive[2];
	char byte;

	MUST(words && !pipe(parent_alive));
	if (fork())
		return 3;
	if (fork())
		return 0;
	alarm(60);
	close(parent_alive[1]);
	close(STDOUT_FILENO);
	close(STDERR_FILENO);
	MUST(!read(parent_alive[0], &byte, 1));
	serve(100);
	if (count > 1)
		pause();
	return 0;
}

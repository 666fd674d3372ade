/* Burns argv[1] ms below a frame that fills all of the stack that is copied with each sample. */
#include "burn.h"

BURNER(burn)

int main(int argc, char **argv)
{
	volatile char frame[40000];

	MUST(argc == 2);
	for (size_t i = 0; i < sizeof(frame); i++)
		frame[i] = 0;
	burn(atol(argv[1]));
	return frame[0];
}

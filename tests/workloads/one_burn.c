/* One thread that burns argv[1] ms. */
#include "burn.h"

BURNER(burn)

int main(int argc, char **argv)
{
	MUST(argc == 2);
	burn(atol(argv[1]));
	return 0;
}

/* Spends argv[1] milliseconds in the function that -DNAME names. */
#include "burn.h"

BURNER(NAME)

int main(int argc, char **argv)
{
	MUST(argc == 2);
	NAME(atol(argv[1]));
}

/* Uses argv[1] milliseconds of CPU time in changing(), and 100 in steady(). */
#include "burn.h"

BURNER(changing)
BURNER(steady)

int main(int argc, char **argv)
{
	MUST(argc == 2);
	changing(atol(argv[1]));
	steady(100);
	return 0;
}

// Spends 60 ms in a loop that is inlined twice over. The tests find the lines by their comments.
#include "burn.h"

namespace shapes
{
template <typename Count> [[gnu::always_inline]] inline void innermost(Count turns)
{
	// clang-format off
	for (volatile Count turn = 0; turn < turns; turn = turn + 1) {} // in innermost
	// clang-format on
}

struct mill {
	[[gnu::always_inline]] void middle()
	{
		innermost<long>(400000); // in middle
	}
};

[[gnu::noinline]] void outer(long long end)
{
	while (thread_cpu_ns() < end)
		mill().middle(); // in outer
}
} // namespace shapes

int main()
{
	shapes::outer(thread_cpu_ns() + 60000000);
}

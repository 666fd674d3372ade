#include "shelf.h"

namespace
{
struct scale {
	long limit, heavy;

	void put(long item)
	{
		if (__builtin_expect(item < 0, 0))
			throw item;
		heavy += item > limit ? item / limit : 0;
	}
};
} // namespace

void shelf::add(long item)
{
	items[count++ % 32] = item;
}

long weigh(const shelf &goods, long limit)
{
	scale used = { limit, 0 };

	goods.each([&](long item) { used.put(item); });
	return used.heavy + goods.total();
}

// Nothing calls it, so a linker may drop it.
long weigh_twice(const shelf &goods)
{
	return weigh(goods, 3) * weigh(goods, goods.total());
}

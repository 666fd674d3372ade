// The containers bring thousands of addresses of deeply inlined code.
#include <algorithm>
#include <map>
#include <vector>

#include "shelf.h"

int main(int count, char **words)
{
	std::map<unsigned, std::vector<long>> groups;
	shelf goods = {};

	for (int i = 0; i < count; i++)
		groups[digest(words[i]) % 7].push_back(digest(words[i]));
	groups.erase(count);
	for (auto &group : groups) {
		std::vector<long> &items = group.second;

		std::sort(items.begin(), items.end(), [](long a, long b) { return a % 9 < b % 9; });
		items.insert(items.begin(), count, goods.total());
		for (long item : items)
			goods.add(item);
	}
	try {
		return weigh(goods, count) > goods.total();
	} catch (long item) {
		return item % 5;
	}
}

// Shared by the two units of a program that is built for its debug information, and never run.
#pragma once

struct shelf {
	long items[32];
	int count;

	template <typename Visit> void each(Visit visit) const
	{
		for (int i = 0; i < count; i++)
			visit(items[i]);
	}

	long total() const
	{
		long sum = 0;

		each([&](long item) { sum += item * item; });
		return sum;
	}

	void add(long item);
};

long weigh(const shelf &goods, long limit);
extern "C" unsigned digest(const char *text);

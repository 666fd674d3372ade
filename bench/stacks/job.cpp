// Work for the compiler: much of the standard library, with its templates put to use.
#include <algorithm>
#include <map>
#include <regex>
#include <sstream>
#include <string>
#include <vector>

std::string commonest_word(const std::string &text)
{
	const std::regex word("\\w+");
	std::map<std::string, int> counts;

	for (std::sregex_iterator at(text.begin(), text.end(), word), end; at != end; ++at)
		counts[at->str()]++;
	std::vector<std::pair<std::string, int>> rows(counts.begin(), counts.end());
	std::ostringstream result;

	std::sort(rows.begin(), rows.end(), [](auto &a, auto &b) { return a.second > b.second; });
	result << rows.at(0).first;
	return result.str();
}

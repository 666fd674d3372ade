// Throws through probed functions, one of which ends in a jump. Exits with 0 if all are caught.
namespace zoo
{
__attribute__((noipa)) int throws(int number)
{
	if (number % 2)
		throw number;
	return number;
}

__attribute__((noipa)) int jumps(int number)
{
	return throws(number + 2);
}

__attribute__((noipa)) int catches(int number)
{
	try {
		jumps(number);
	} catch (int) {
		return 1;
	}
	return 0;
}
} // namespace zoo

int main()
{
	int caught = 0;

	for (int number = 0; number < 10; number++)
		caught += zoo::catches(number);
	return caught != 5;
}

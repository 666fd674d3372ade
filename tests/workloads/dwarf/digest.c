static inline unsigned rotate(unsigned value, unsigned by)
{
	return value << by | value >> (32 - by);
}

#line 500 "../grammar/generated.y"
static inline unsigned mix(unsigned state, char letter)
{
	return rotate(state, 5) * 33 + (unsigned)letter;
}

unsigned digest(const char *text)
{
	unsigned state = 1;

	while (*text)
		state = mix(state, *text++);
	return state;
}

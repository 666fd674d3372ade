#include "types/short_names.h"

#include "support/seeds.h"
#include "support/test.h"
#include "types/function_names.h"

#define STRING "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"

static void assert_form(const char *name, enum name_form form, const char *expected)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;

	test_seed("short_names", name, strlen(name));
	short_name_write(name, form, &text);
	assert_string_equal(output_text(&text), expected);
	if (strlen(name) > SHORT_NAME_ROOM || strstr(expected, "<>") || !strcmp(name, expected))
		assert_true(
			function_is_called(&(struct function_names){ name }, expected, text.size));
}

TEST(a_short_name_keeps_its_method)
{
	static const char *const cases[][2] = {
		{ STRING "::append", "std::basic_string<>::append" },
		{ "app::Index<" STRING ">::find(int, char) const",
		  "app::Index<>::find(...) const" },
		{ "(anonymous namespace)::name[abi:cxx11]()", "name()" },
		{ "std::operator<< <std::char_traits<char> >", "std::operator<< <>" },
		{ "Less<int>::operator()(int, int)", "Less<>::operator()(...)" },
		{ "Ptr<A<&B::operator> > >::operator->", "Ptr<>::operator->" },
		{ "pick<((1)>(2)), (1)<(2)>::run", "pick<>::run" },
		{ "A::f(int) const::{lambda(long)#2}::operator()",
		  "A::f(...) const::{lambda(...)#2}::operator()" },
		{ "std::thread::_State_impl<X>::_M_run", "_State_impl<>::_M_run" },
		{ "f<int>(int) [clone .cold]", "f<>(...) [clone .cold]" },
		{ "Box<int>::step (/src/a.b.C/x.cc:9)", "Box<>::step (/src/a.b.C/x.cc:9)" },
		{ "<core::iter::adapters::map::Map<I,F> as core::iter::traits::Iterator>::fold",
		  "<Map<> as Iterator>::fold" },
		{ "alloc::vec::Vec<T,A>::push::h0123456789abcdef", "Vec<>::push" },
		{ "core::ptr::drop_in_place::<fn(u8) -> app::Tree>", "core::ptr::drop_in_place<>" },
		{ "core::slice::<impl [T]>::sort_by::{{closure}}",
		  "<impl [T]>::sort_by::{{closure}}" },
		{ "app[3f2a9c01d4e5b6a7]::main::{closure#0}", "app::main::{closure#0}" },
		{ "java.util.concurrent.ConcurrentHashMap.get", "ConcurrentHashMap.get" },
		{ "java/util/HashMap$Node.<init>", "HashMap$Node.<init>" },
		{ "java.lang.String::<init>", "String::<init>" },
		{ "org.app.Main$$Lambda$1/0x0008.run", "Main$$Lambda$1/0x0008.run" },
		{ "int java.lang.String.indexOf(java.lang.String)", "int String.indexOf(...)" },
		{ "github.com/a-b/store/v2/index.(*Tree).Get", "index.(*Tree).Get" },
		{ "slices.Sort[go.shape.[]int,go.shape.int]", "slices.Sort[...]" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_form(cases[i][0], FORM_SHORTEST, cases[i][1]);
}

TEST(a_name_without_known_structure_is_not_shortened)
{
	static const char *const names[] = {
		"main",	    "[unknown]",       "<module>",	   "outer.<locals>.inner",
		"free@plt", "main.Tree.Get",   "step.isra.0.cold", "work (lib/job.py:3)",
		"open<int", "py::f:/a/b/c.py", "kworker/u8:1",	   "JS:*run /app/a.js:1:2",
		"__1",	    "a>b)::",	       "operator new[]",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		assert_form(names[i], FORM_SHORTEST, names[i]);
}

TEST(each_form_of_a_short_name_keeps_more)
{
	const char *name = "std::map<std::vector<app::Key, Pool>, int>::find(app::Key const&)";

	assert_form(name, FORM_FIRST_ARGUMENT, "std::map<vector<>, ...>::find(Key const&)");
	assert_form(name, FORM_FIRST_NESTED, "std::map<vector<Key, ...>, ...>::find(Key const&)");
	assert_form(name, FORM_ARGUMENTS, "std::map<vector<>, int>::find(Key const&)");
	assert_form(name, FORM_NESTED, "std::map<vector<Key, Pool>, int>::find(Key const&)");
	assert_form(name, FORM_SCOPES, name);
}

TEST(short_names_stay_apart_and_each_means_one_function)
{
	static const char *const cases[][2] = {
		{ "Set<" STRING ">::add", "Set<basic_string<>>::add" },
		{ "Set<int>::add", "Set<int>::add" },
		{ "Set<" STRING ">::erase", "Set<>::erase" },
		{ "Set<" STRING ">::erase", "Set<>::erase" },
		{ "org.first.deep.inside.Parser.parse", "org.first.deep.inside.Parser.parse" },
		{ "org.second.deep.inside.Parser.parse", "org.second.deep.inside.Parser.parse" },
		{ "f<A<B<C<" STRING ", int> > > >", "f<> #" },
		{ "f<A<B<C<" STRING ", long> > > >", "f<> #" },
	};
	CLEANUP(interner_deinit) struct interner strings = { 0 };
	const char *names[ARRAY_SIZE(cases) + 1] = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		names[i] = cases[i][0];
	assert_ok(short_names_choose(names, ARRAY_SIZE(names), 20, &strings));
	assert_null(names[ARRAY_SIZE(cases)]);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		size_t length = strlen(cases[i][1]);

		assert_memory_equal(names[i], cases[i][1], length);
		assert_int_equal(strlen(names[i]), length + (strchr(cases[i][1], '#') ? 6 : 0));
		for (size_t j = 0; j < ARRAY_SIZE(cases); j++)
			assert_int_equal(function_is_called(&(struct function_names){ cases[j][0] },
							    names[i], strlen(names[i])),
					 !strcmp(cases[i][0], cases[j][0]));
	}
}

TEST(a_short_name_is_bounded_whatever_the_whole_is)
{
	for (const char *filler = "x<({:"; *filler; filler++) {
		CLEANUP(output_deinit) struct output name = OUTPUT_TO_MEMORY;
		CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;

		output_repeat(&name, *filler, 30000);
		output_repeat(&name, *filler == '{' ? '}' : 'y', 30000);
		output_string(&name, "::method");
		short_name_write(output_text(&name), FORM_SHORTEST, &text);
		assert_in_range(text.size, 8, SHORT_NAME_MAX);
		assert_string_equal(output_text(&text) + text.size - 8, "::method");
	}
}

TEST(deep_brackets_in_a_name_are_not_each_searched_for_their_end)
{
	CLEANUP(output_deinit) struct output name = OUTPUT_TO_MEMORY;

	output_char(&name, '<');
	output_repeat(&name, '(', 50000);
	output_repeat(&name, ')', 50000);
	output_string(&name, ">::method");
	assert_form(output_text(&name), FORM_SHORTEST,
		    "<((((((((((((((((...))))))))))))))))>::method");
}

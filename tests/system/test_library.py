"""The public headers, and the version script that goes with them."""

import re

import pytest
from harness import ROOT, run

INCLUDE = ROOT / "include"
HEADERS = sorted(path.name for path in (INCLUDE / "perfline").glob("*.h"))
STRICT = ("-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only", "-I", INCLUDE)


def code_of(path):
    return re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.DOTALL)


def declarations():
    """Each function's name, with all that is said of it up to that name."""
    code = "".join(code_of(INCLUDE / "perfline" / header) for header in HEADERS)
    return {name: head for head, name in re.findall(r"([^;]*?)\b(perfline_\w+)\(", code)}


@pytest.mark.parametrize(
    "compiler", [("gcc", "-std=c99", "-xc"), ("g++", "-std=c++11", "-xc++")], ids=["c99", "c++"]
)
def test_each_header_compiles_alone_and_twice(compiler, tmp_path):
    sources = [tmp_path / f"{header}.c" for header in HEADERS]
    for header, source in zip(HEADERS, sources, strict=True):
        source.write_text(f"#include <perfline/{header}>\n" * 2 + "extern int something;\n")
    run(*compiler, *STRICT, *sources)


def test_the_umbrella_includes_every_header():
    included = run("gcc", "-MM", "-I", INCLUDE, INCLUDE / "perfline/perfline.h").stdout
    assert sorted(set(re.findall(r"perfline/(\w+\.h)", included))) == HEADERS


def test_the_version_script_lists_just_what_the_headers_declare():
    script = code_of(ROOT / "src/api/perfline.map")
    symbols = re.findall(r"(\S+);", re.sub(r"\}[^;]*;", "", script))
    assert sorted(symbols) == sorted([*declarations(), "*"])
    assert re.search(r"local:\s*\*;", script)


def test_every_function_is_visible_and_has_c_linkage(tmp_path):
    functions = declarations()
    assert [name for name, head in functions.items() if "PERFLINE_API" not in head] == []
    uses = "".join(f"(void *)&{name}," for name in functions)
    (tmp_path / "all.cpp").write_text(f"#include <perfline/perfline.h>\nvoid *all[] = {{{uses}}};")
    run("g++", "-c", "-I", INCLUDE, "all.cpp")
    wanted = run("nm", "--undefined-only", "--format=posix", "all.o").stdout
    assert {line.split()[0] for line in wanted.splitlines()} == set(functions)


def test_the_headers_define_only_their_own_names():
    for header in HEADERS:
        code = code_of(INCLUDE / "perfline" / header)
        names = re.findall(r"(?:#define|struct|enum) (\w+)", code)
        names += re.findall(r"^\t(\w+) = ", code, flags=re.MULTILINE)
        assert [name for name in names if not name.lower().startswith("perfline_")] == []

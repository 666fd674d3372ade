"""Five languages in one recording: examples/languages, whose page is the manual's picture."""

import os

import pytest
from harness import PERFLINE, ROOT, needs_tool, needs_x86_64, run
from test_flamegraph import description
from test_go import GO_CACHE
from test_node import KNOWN, major_of

pytestmark = [
    pytest.mark.slow,
    pytest.mark.usefixtures("can_record"),
    needs_x86_64,
    *map(needs_tool, ("python3", "javac", "node", "go", "cc")),
]

# The kind and the object under which the page shows each program's loop.
FUNCTIONS = {
    "count_in_python": ("python", "[python]"),
    "Primes.countInJava": ("java", "[java]"),
    "countInJavaScript": ("javascript", "[javascript]"),
    "main.countInGo": ("user", "primes-go"),
    "count_in_c": ("user", "primes-c"),
}


def test_one_page_names_all_five():
    if major_of("node") not in KNOWN:
        pytest.skip("needs a Node that perfline reads")
    settings = {"PERFLINE": str(PERFLINE), "GOCACHE": str(GO_CACHE)}
    run(ROOT / "examples/languages/run", ".", env=os.environ | settings, timeout=600)
    page = description("languages.html")
    functions = page["functions"]
    found = {name: (kind, page["texts"][text]) for name, _, _, kind, text, *_ in functions}
    assert {name: found.get(name) for name in FUNCTIONS} == FUNCTIONS

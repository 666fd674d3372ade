"""The manual pages and completions, read by their real readers and held against --help."""

import functools
import re

import pytest
from harness import PERFLINE, ROOT, needs_tool, perfline, run

MADE = PERFLINE.parent / "packaging"
pytestmark = pytest.mark.skipif(not (MADE / "perfline.1").exists(), reason="needs `make manuals`")

BASH = r"""
. "$1"
shift
for line; do
    read -ra COMP_WORDS <<<"${line//=/ = }"
    [[ $line != *' ' ]] || COMP_WORDS+=('')
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    _perfline
    echo "${COMPREPLY[*]}"
done
"""

FISH = r"""
source $argv[1]
for line in $argv[2..]
    echo (complete -C $line | string replace -r '\t.*' '' | string replace -r '^--.*=' '')
end
"""

# zsh completes only in its line editor, so one runs on a terminal and notes all that is offered.
ZSH = r"""
zmodload zsh/zpty
cat >setup <<EOF
fpath=($1 \$fpath)
autoload -U compinit && compinit -u -D
compadd() {
    local -a found
    [[ \${@[1,(i)(-|--)]} == *-[OAD]\ * ]] || builtin compadd -O found "\$@"
    print -rn -- "\$found " >>offered
    builtin compadd "\$@"
}
finish() { compstate[list]= compstate[insert]=; print >>offered }
_probe() { _main_complete; finish }
zle -C probe complete-word _probe
bindkey -e
bindkey '^I' probe '^B' kill-whole-line
EOF
shift
zpty editor zsh -f -i
zpty -w editor '. ./setup; print REA"DY"'
zpty -r editor seen '*READY*'
for line; do
    zpty -w editor "$line"$'\t\C-b''print DO"NE"'
    zpty -r editor seen '*DONE*'
done
zpty -d editor
cat offered && rm offered
"""

SHELLS = {
    "bash": ("bash", "-c", BASH, "bash", MADE / "perfline"),
    "fish": ("fish", "--no-config", "-c", FISH, MADE / "perfline.fish"),
    "zsh": ("zsh", "-f", "-c", ZSH, "zsh", MADE),
}
each_shell = pytest.mark.parametrize(
    "shell",
    ["bash"]
    + [pytest.param(name, marks=[pytest.mark.slow, needs_tool(name)]) for name in ("fish", "zsh")],
)


def complete(shell, lines):
    done = run(*SHELLS[shell], *lines)
    assert done.stderr == ""
    offers = [set(line.split()) for line in done.stdout.splitlines()]
    return dict(zip(lines, offers, strict=True))


@functools.cache
def helps():
    overview = perfline("--help").stdout.split("Commands:\n")[1]
    names = re.findall(r"^  ([a-z]+) ", overview, re.M)
    assert {"record", "report", "flamegraph"} <= set(names)
    return {name: perfline(name, "--help").stdout for name in names}


def long_flags(text):
    return set(re.findall(r"^ {2,7}(?:-\w, )?--(?:\[no-\])?([\w-]+)", text, re.M))


@each_shell
def test_every_flag_of_the_help_is_completed_and_no_other(shell):
    offers = complete(shell, [f"perfline {name} --" for name in helps()])
    for name, text in helps().items():
        offered = {word.removeprefix("--") for word in offers[f"perfline {name} --"]}
        flags = long_flags(text) | {"help"}
        assert flags <= offered <= flags | {f"no-{flag}" for flag in flags}, name


@each_shell
def test_commands_values_and_files_are_completed(shell, tmp_path):
    (tmp_path / "quiet.data").touch()
    expected = {
        "perfline fla": {"flamegraph"},
        "perfline help fla": {"flamegraph"},
        "perfline export --format ppr": {"pprof"},
        "perfline export --format=ppr": {"pprof"},
        "perfline report -i qui": {"quiet.data"},
        "perfline diff qui": {"quiet.data"},
        "perfline record -F qui": set(),
        "perfline record -g -F 99 -- perfline-no-such qui": {"quiet.data"},
    }
    assert complete(shell, list(expected)) == expected
    line = "perfline record -F 99 -- unam"
    assert "uname" in complete(shell, [line])[line]


@pytest.mark.slow
@needs_tool("mandoc")
def test_each_page_has_the_words_of_its_help():
    for name, text in helps().items():
        page = run("mandoc", "-Tascii", "-Owidth=1000", MADE / f"perfline-{name}.1").stdout
        page = re.sub(".\b", "", page)
        assert long_flags(page) == long_flags(text)
        assert set(text.split()) - set(page.split()) <= set(re.findall(r"\S+:", text)), name


@pytest.mark.slow
@needs_tool("man")
@needs_tool("mandoc")
def test_the_pages_draw_no_warning():
    pages = [MADE / f"perfline-{name}.1" for name in helps()]
    pages += [MADE / "perfline.1", ROOT / "packaging/perfline-fleet.1"]
    for page in pages:
        assert run("man", "--warnings", "-l", page).stderr == ""
    # The pages have no date, so that each build gives the same bytes.
    lint = run("mandoc", "-Tlint", "-Wwarning", *pages, check=False)
    assert [line for line in lint.stdout.splitlines() if "missing date" not in line] == []


def test_the_page_of_the_fleet_driver_has_its_flags():
    source = (ROOT / "fleet/perfline-fleet").read_text()
    page = (ROOT / "packaging/perfline-fleet.1").read_text().replace("\\-", "-")
    flags = set(re.findall(r'add\((?:"-\w", )?"--([\w-]+)', source))
    assert "scheduler" in flags
    assert set(re.findall(r"\\fB(?:-\w, )?--(?:\[no-\])?([\w-]+)", page)) == flags

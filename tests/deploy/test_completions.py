"""Real shells complete both programs, with the scripts that those print."""

import shlex
from pathlib import Path

import pytest
from programs import BINARIES
from rendering import run

# Calls the registered function as Readline would.
BASH = """
source "$1"
read -ra COMP_WORDS <<<"$2"
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
[[ $(complete -p "${COMP_WORDS[0]}") =~ -F\\ ([^ ]+) ]]
"${BASH_REMATCH[1]}" "${COMP_WORDS[0]}" "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
printf '%s\\n' "${COMPREPLY[@]}"
"""

# Zsh completes only in its line editor. This types the line into one, then Tab, then a key that prints it.
ZSH = """
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "source $1"
zpty -r shell seen '*<ready>*'
zpty -wn shell "$2"$'\\t\\C-t'
zpty -r shell seen '*<line>*</line>*'
print -r -- ${${seen##*<line>}%%</line>*}
zpty -d shell
"""
ZSH_SETUP = """
fpath=({folder} $fpath)
autoload compinit && compinit -u -D
show() {{ print -r -- "<line>$BUFFER</line>" }}
zle -N show
bindkey -e && bindkey '^T' show
PROMPT='<ready>'
"""


def complete(shell: str, line: str, folder: Path) -> list[str]:
    program = line.split()[0]
    script = folder / f"_{program}"
    script.write_text(run(BINARIES / program, "completions", shell))
    if shell == "bash":
        return run("bash", "-c", BASH, "bash", script, line).split()
    if shell == "fish":
        command = "source $argv[1]; complete --do-complete $argv[2]"
        offers = run("env", f"HOME={folder}", "fish", "--no-config", "-c", command, script, line, cwd=folder)
        return [offer.split("\t")[0] for offer in offers.splitlines()]
    (folder / "setup").write_text(ZSH_SETUP.format(folder=shlex.quote(str(folder))))
    return run("zsh", "-fc", ZSH, "zsh", folder / "setup", line, cwd=folder).split()[-1:]


@pytest.mark.parametrize("shell", ["bash", "fish", "zsh"])
@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("barricade exp", "export"),
        ("barricade export --acc", "--accounts-only"),
        ("barricade-load loc", "local"),
        ("barricade-load run --print-r", "--print-reports"),
    ],
)
def test_a_shell_completes_subcommands_and_their_flags(
    shell: str, line: str, word: str, tmp_path: Path
) -> None:
    assert complete(shell, line, tmp_path) == [word]

"""The shell's language and filters, against bash and GNU's own."""

import subprocess

import pytest

from incident_env.shell.bash.interpreter import run
from incident_env.shell.bash.screen import MAX_OUTPUT_CHARS

TABLE = """\
NAME            READY  STATUS            RESTARTS  CPU     MEMORY
carts-6f7-x2    1/1    Running           0         120m    1.2G
carts-db-9c-k8  0/1    CrashLoopBackOff  12        8m      900M
Orders-77d-b4   1/1    Running           3         1e3m    64K

user-5b-g9      1/1    Running           3         -15m    2G
user-5b-g9      1/1    Running           3         -15m    2G
a+b (c|d) [e] f\\g {h} ^i$ j*k caf\u00e9,2,,z
{"job":"shop/user","value":[1.5,"0.25"]},{"job":"shop/carts"}"""

FILTERS = r"""
grep carts
grep -i orders
grep -v Running
grep -c Running
grep -c nothing
grep -n -e user -e carts
grep -w carts
grep -ow 'db\|b4\|cart'
grep -x ''
grep -o '"job":"[^"]*"'
grep -oP '\d+m'
grep -oE '[0-9]+|[0-9]+m'
grep -E 'Crash|^user' | wc -l
egrep '(0|3) +[0-9]{1,3}m'
grep -E '^[a-z]{,4}-'
grep 'a+b (c|d)'
grep 'Run\(ning\)\? *3'
grep '[0-9]\{3\}m'
grep '*k'
grep -o 'i$ j'
grep -o '} ^i'
grep -o '[][\]'
grep -o '[^]a-z[:space:][:digit:]"]' | head -20
grep '\<db\>'
grep -F '[e] f\g'
grep -A1 Crash
grep -n -B1 -A1 -e NAME -e 'a+b'
grep -C1 -n user
grep -A0 -e x2 -e b4
grep -1 Orders
grep -m1 Running
grep -q carts && echo found
grep --color=never --ignore-case --after-context=1 CRASH
grep -- -15
grep nothing
grep '\('
grep '['
grep -j x
grep x missing.txt
head -n 2
head -3
head -n -7
head -c 9
head -n0
head -n x
tail -n 2
tail -1
tail -n +8
tail -n 0
tail -c 5
wc -l
wc -w
wc -c
wc
wc -lw
sort
sort -r
sort -f
sort -u
sort -k4 -n
sort -k4,4nr -k1,1
sort -rnk5
sort -k5,5g
sort -k6 -h
sort -k3
sort -b -k3,3 -s
sort -t- -k2,2
sort -u -k4,4n
sort -k0
uniq
uniq -c
uniq -d
uniq -u
cut -d- -f1
cut -d- -f3-,1 -s
cut -d, -f-2
cut -c1-5,3-8
cut -f0
cut -d- -f1 | sort | uniq -c | sort -rn | head -3
cat
cat notes.txt
""".strip().splitlines()

LANGUAGE = [
    r"""echo a'b c'"d e"\ f '' "\"\$\x" '\n' # a comment""",
    "echo one \\\n  two#three\n\necho four;",
    "echo a |\n grep a &&\n echo b",
    "false && echo no || echo yes; echo $?",
    "true || echo no && echo yes",
    "false | true; echo $?; true | false",
    'A="x  y"; echo $A "$A" -${A}- $UNSET "$UNSET" \'$A\' $ a$',
    "export NS=shop; B=$NS/carts; echo $B",
    'cat <<EOF | grep -n .\na "b" \\$c $?\n  d\\\\\nEOF\necho after',
    "cat <<'EOF'\n$HOME `x` $(y)\nEOF",
    "cat <<-A; cat <<B\n\tone\n\tA\ntwo\nB",
    "grep -c b <<< 'a b'",
    "echo -n a; echo -e 'b\\tc\\nd' $'e\\tf' -n",
    "nosuch 2>&1 | wc -l",
    "nosuch 2>/dev/null; echo $?",
    "echo a >/dev/null; nosuch >/dev/null 2>&1; nosuch &>/dev/null",
    "nosuch 2>&1 >/dev/null | wc -l; nosuch |& wc -l",
    "echo a >&2",
    "echo {.items[*].metadata.name} \u201cquoted\u201d",
    "cat < missing",
    "echo 'open",
    'echo "open',
    "echo a | | echo b",
    "echo a &&",
    "; echo a",
    "echo rate(x[5m])",
    "echo >",
    "sleep soon",
]


def shell(command):
    return run(command, lambda: None)


@pytest.mark.integration
@pytest.mark.parametrize("command", [f"cat <<'EOF' | {line}\n{TABLE}\nEOF" for line in FILTERS] + LANGUAGE)
def test_it_agrees_with_bash(command, tmp_path):
    environment = {"PATH": "/usr/bin:/bin", "LC_ALL": "C.UTF-8"}
    real = subprocess.run(
        ["bash", "--norc", "-c", command],
        capture_output=True,
        encoding="utf-8",
        cwd=tmp_path,
        env=environment,
    )
    ours = shell(command)
    assert (ours.stdout, ours.status) == (real.stdout, real.returncode)
    assert bool(ours.stderr) == bool(real.stderr) or "egrep is obsolescent" in real.stderr


@pytest.mark.parametrize(
    ("command", "status", "said"),
    [
        ("jq .", 127, "bash: jq: command not found"),
        ("/bin/sh -c id", 127, "No such file or directory"),
        ("echo a > notes.txt", 1, "notes.txt: Read-only file system"),
        ("echo $(id)", 2, "command substitution is not supported"),
        ('echo "`id`"', 2, "command substitution"),
        ("echo $((1+1))", 2, "arithmetic expansion"),
        ("echo ${A:-b}", 2, "parameter expansion"),
        ("echo {a,b}", 2, "brace expansion"),
        ("for a in b; do echo; done", 2, "a loop"),
        ("if true; then echo; fi", 2, "a conditional"),
        ("(echo a)", 2, "a subshell"),
        ("cat <(echo a)", 2, "process substitution"),
        ("echo a?b=1&c=2", 2, "a background job"),
        (r"echo aa | grep '\(a\)\1'", 2, "back-references"),
        (r"echo aa | grep -P 'a(?=a)'", 2, "look-around"),
        ("echo a | grep -E '((a{999}){999}){999}'", 2, "bad regular expression"),
        (f"echo a | grep '{'[' * 1001}'", 2, "at most 1000 characters"),
        (f"A={'a' * 7000}; echo $A$A | grep -E '(.{{30}}a){{30}}'", 2, "too costly"),
        ("echo a" + " | cat" * 40, 2, "at most 32 programs"),
        ("A=aaaaaaaa" + "; A=$A$A$A$A" * 20, 2, "at most 16384 characters"),
    ],
)
def test_what_it_lacks_is_refused_by_name(command, status, said):
    output = shell(command)
    assert (output.stdout, output.status) == ("", status)
    assert said in output.stderr


def test_a_pattern_that_would_backtrack_for_ever_does_not():
    assert shell(f"echo {'a' * 5000}b | grep -cE '^(a+)+$'").stdout == "0\n"


def test_long_output_is_clipped_and_says_so():
    shown = shell(f"A={'a' * 6000}; echo $A; echo $A; echo $A").stdout
    assert shown[MAX_OUTPUT_CHARS:] == "\n[output clipped to 16000 of its 18003 characters: ask for less]\n"

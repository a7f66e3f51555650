"""The shell's language and filters, against bash and GNU's own."""

import subprocess

import pytest

from incident_env.shell.bash.screen import MAX_OUTPUT_CHARS
from incident_env.shell.bash.terminal import Terminal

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
cut -d- -f1 | sort | uniq -c | sort -rn | head -3
cat
cat notes.txt
grep -oP '(?<=job":")[^"]+'
grep -oP 'shop/\K\w+'
grep -oP '\d+(?=m)'
tee a >b; grep -n -A1 Crash a b; grep -c user a b; grep -l NAME a b; grep -L x2 a; grep -h b4 a b
cat >a; mkdir d; mv a d; grep -r Crash d; grep -r Crash; grep -H b4 d/a; grep -s b4 none d/a
tee a >b; tail -n1 a b; tail -q -n2 a; echo x2 >p; grep -f p a
awk 'NR > 1 && $4 > 0 { sum[$3] += $4 } END { print sum["Running"] }'
awk -F- '/^user/ { printf "%-6s|%s\n", $1, $2 }'
sed -n '2,3s/  */ /gp'
sed -E 's/^([a-z]+)-([^ ]+).*/\2 \1/; /^$/d'
tail -1 | sed 's/.*/[&]/' | jq -r '.[] | select(.value) | "\(.job) \(.value[1] | tonumber)"'
head -3 | cut -d' ' -f1 | xargs -I{} echo pod/{}
base64 | base64 -d | tr a-z A-Z | head -2
cat >a; sed -i s/Running/Pending/ a; head -2 a | diff - <(head -1 a)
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
    "; echo a",
    "echo rate(x[5m])",
    "echo >",
    "sleep soon",
    "seq 3 | grep 2; sh -c 'seq 3 | grep -v 2' | /bin/grep 3; echo $(seq 3 | { LC_ALL=C grep 1; })",
    "seq 3 | cat | tr 3 4 | while read n; do for i in 1; do seq 2; done | grep $n; done",
    "{ seq 2; } | while read n; do { seq $n; } | wc -l; done",
    "f() { seq 2; }; f | { while read n; do echo $(f | wc -l) '; done'; done; echo end; } | tac",
    "f() { seq 2; }; g() { f | wc -l; }; f | while read n\ndo f | while read m; do g; done\ndone | wc -l",
    "f() { seq 2; }; f | while read n; do f | wc -l; done <<< own; cat <<E\nf | while a; do b | c; done\nE",
    "seq 3 | while read n; do echo 2 | grep $n; done; f() { grep 2; }; seq 3 | f; seq 3 | egrep 1",
    'for n in a{1,2} $(echo b c); do if [[ $n == a* ]]; then echo "${n^^}"; else echo $((2 * 3)); fi; done',
    'f() { local x=${1:-none}; echo "$x"; return 3; }; f; f b; echo $?; (exit 4) || echo $?',
    "printf 'a 1\\nb 2\\n' | while read -r k v; do echo $v | sed s/^/$k/; done",
    "echo a > f; echo b >> f; cat < f; ls; find . -name f -exec wc -l {} \\;; rm f; ls",
    "printf '#!/bin/sh\\necho $1' > s; chmod +x s; ./s a; /bin/sh -c 'echo $0' b",
    "echo '{\"a\": [1, 2]}' > f; jq -c --arg k v '{($k): .a | add}' f; jq -e .b <(cat f)",
    "date -u -d '2024-03-01 12:00:00 UTC 90 minutes ago' +%FT%TZ; date -u -d @86400 -Iseconds",
    "timeout 0.05 sh -c 'echo a; sleep 1; echo b'; echo $?; timeout 5 echo c",
]


def shell(command):
    slept = []
    return Terminal({}).run(command, {}, now_unix_s=lambda: sum(slept), sleep=slept.append, most_calls=4)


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
        ("python3 -c 1", 127, "python3: command not found"),
        ("shuf -i 1-9", 127, "shuf: not available in this shell"),
        ("/usr/bin/uuidgen", 127, "No such file or directory"),
        ("echo $SECONDS", 2, "$SECONDS (use `date +%s`) is not supported"),
        ("while ((SECONDS < 9)); do :; done", 2, "$SECONDS"),
        ("echo $SRANDOM", 2, "$SRANDOM"),
        ("printf '%(%s)T' -1", 2, "%(...)T"),
        ("seq 9 | sort -u -R", 2, "sorting at random"),
        ("sh -c 'time true'", 2, "timing a command"),
        ("coproc cat", 2, "coproc"),
        ("find . -mmin -5", 1, "-mmin is not supported"),
        ("date -d monday", 1, "invalid date"),
        ("echo now > p; jq -n -f p", 1, "cannot read the clock"),
        ("{ seq 3; } | 'grep' 2", 2, "no input"),
        ("sleep infinity", 2, "would never end"),
        (r"echo aa | grep '\(a\)\1'", 2, "back-references"),
        (r"echo aa | sed -E 's/(a)\1/b/'", 1, "back-references"),
        (r"echo aa | grep -P 'a(?!a)'", 2, "look-around"),
        ("echo a | grep -E '((a{999}){999}){999}'", 2, "bad regular expression"),
        (f"echo a | grep '{'[' * 1001}'", 2, "at most 1000 characters"),
        (f"A={'a' * 7000}; echo $A$A | grep -E '(.{{30}}a){{30}}'", 2, "too costly"),
        ("seq 20000 | tr -d '\\n' | sed -E 's/[0-9]*x|1/a/g'", 1, "lines are too long"),
        ("seq 20000 | tr -d '\\n' | awk '{gsub(/[0-9]*x|1/, 2)}'", 1, "lines are too long"),
        ("while :; do :; done", 2, "too much work"),
        ("f() { f; }; f", 2, "function depth"),
        ("A=aaaaaaaa; while :; do A=$A$A; done", 2, "memory limit"),
        ("awk 'BEGIN { while (1) {} }'", 2, "loop iteration limit"),
        ("awk 'BEGIN { s = 1; while (1) s = s s }'", 2, "memory limit"),
        ("jq -n '[range(1e9)]'", 5, "size limit"),
        ("yes | head -9999 > f; while :; do tail -1 f; done > g", 2, "too much text"),
    ],
)
def test_what_it_lacks_is_refused_by_name(command, status, said):
    output = shell(command)
    assert (output.stdout, output.status) == ("", status)
    assert said in output.stderr


def test_a_pattern_that_would_backtrack_for_ever_does_not():
    assert shell(f"echo {'a' * 5000}b | grep -cE '^(a+)+$'").stdout == "0\n"


def test_long_output_is_clipped_and_says_so():
    assert shell("seq 99999").stdout.endswith("\n[output clipped to 16000 characters: ask for less]\n")
    shown = shell(f"A={'a' * 6000}; echo $A; echo $A; echo $A").stdout
    assert shown[MAX_OUTPUT_CHARS:] == "\n[output clipped to 16000 of its 18003 characters: ask for less]\n"

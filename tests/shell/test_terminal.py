"""What a shell keeps, what it is given, and that nothing of the real machine shows in it."""

import copy
import math
import time

import pytest

from incident_env.kube.client import Output
from incident_env.shell.bash import host
from incident_env.shell.bash.files import read_file, write_file
from incident_env.shell.bash.scripts import run_script
from incident_env.shell.bash.terminal import Terminal

NOW_S = 1_000_000_000  # 2001-09-09 01:46:40


def run(command, terminal=None, most_calls=4, **tools):
    slept = []
    return (terminal or Terminal({"SITE": "shop"})).run(
        command, tools, now_unix_s=lambda: NOW_S + sum(slept), sleep=slept.append, most_calls=most_calls
    )


def in_pod(*argv, stdin="", **tools):
    files = {"/etc/hosts": "10.0.0.1 db\n", "/start": "#!/bin/sh\necho started"}
    return run_script(
        list(argv),
        stdin,
        environment={"A": "b"},
        files=files,
        tools=tools,
        now_unix_s=NOW_S,
        hostname="web-0",
    )


def test_files_last_and_nothing_else_does():
    terminal = Terminal({})
    run("mkdir d; cd d; echo echo a > s; chmod +x s; ln -s s l; export A=1; f() { :; }", terminal)
    assert run('d/l; echo "$A" $PWD; f', terminal)[::2] == ("a\n /home/oncall\n", 127)
    assert run("ls").stdout == ""


def test_a_copy_has_files_of_its_own():
    terminal = Terminal({})
    run("echo a > /tmp/f", terminal)
    twin = copy.deepcopy(terminal)
    run("sed -i s/a/b/ /tmp/f", twin)
    assert [run("cat /tmp/f", each).stdout for each in (terminal, twin)] == ["a\n", "b\n"]


def test_too_many_bytes_of_files_leave_them_as_they_were():
    terminal = Terminal({})
    run("echo a > f", terminal)
    assert "in all" in run("for n in {1..9}; do cat /dev/zero > $n; done; rm f", terminal).stderr
    assert run("ls", terminal).stdout == "f\n"


def test_a_tool_reads_and_writes_the_shells_files():
    def double(arguments, stdin):
        write_file(arguments[1], (read_file(arguments[0]) or "none\n") * 2)
        return Output()

    terminal = Terminal({})
    run("cd /tmp; echo a > one; double one two; double missing three", terminal, double=double)
    run("double /tmp/two four", terminal, double=double)  # which needs no interpreter but for the files
    assert run("cat four /tmp/three", terminal).stdout == "a\n" * 4 + "none\n" * 2
    assert read_file("/etc/passwd") is None
    with pytest.raises(OSError, match="/no/such"):
        run("double a /no/such; true", double=double)


@pytest.mark.parametrize(
    "command",
    [
        "for n in 1 2 3 4; do tool $n; done; echo after",
        "seq 4 | xargs -n1 tool",
        "tool 1; tool 2; sleep 1; x=$(tool 3); echo after",
        "tool 1; tool 2; tool 3 > /dev/null; awk 'BEGIN { system(\"tool 4\") }'",
    ],
)
def test_calls_are_counted_wherever_they_are_made(command):
    calls = []
    output = run(command, most_calls=3, tool=lambda words, _: calls.append(words) or Output(f"{words[0]}\n"))
    assert (output.status, len(calls)) == (2, 3 - ("sleep" in command))
    assert "3 times" in output.stderr
    assert "after" not in output.stdout


def test_what_was_printed_before_a_stop_is_shown():
    assert run("echo a; while :; do sleep 1; echo b; done", most_calls=2).stdout == "a\nb\nb\n"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("date +%s; sleep 1m 5; /bin/date +%s", "1000000000\n1000000065\n"),
        ("date -d '-1 hour 30 min ago' +%T; date -d yesterday +%F", "00:16:40\n2001-09-08\n"),
        ("jq -n now; awk 'BEGIN { print systime(), strftime(\"%Y\") }'", "1000000000\n1000000000 2001\n"),
        ("touch f; ls -lt | grep -o '2001.*'", "2001-09-09 01:46 f\n"),
        ("hostname; whoami; echo $SITE $$ $SECRET", "bastion\noncall\nshop 1\n"),
    ],
)
def test_the_clock_and_the_machine_are_the_simulations(command, expected, monkeypatch):
    monkeypatch.setenv("SECRET", "real")
    assert run(command) == Output(expected)


def test_what_is_random_elsewhere_is_the_same_each_time():
    command = """echo $RANDOM $(echo $RANDOM); mktemp; mktemp -d; head -c9 /dev/urandom | base64
        cat /proc/uptime /proc/sys/kernel/random/uuid; awk 'BEGIN { srand(); print rand() }'
        touch {a..k}; ls; echo *; find .; grep -rc x; tree; export {a..k}=1; env; set; declare -p; export -p
        declare -A m; for k in {a..k}; do m[$k]=1; alias $k=1; eval "$k() { :; }"; done
        echo ${!m[@]}; alias; declare -F; compgen -v; ls /bin /etc; jq -nc env; time true
        name=SRAN; name+=DOM; echo ${!name}
        awk 'BEGIN { for (k in ENVIRON) print k }'"""
    first = run(command)
    assert first.status == 0
    assert [run(command), run(command)] == [first, first]


@pytest.mark.parametrize("endless", ["jq -n 'last(range(1e12))'", "while :; do sort f > g; done"])
def test_work_that_is_not_counted_is_stopped_and_leaves_nothing(endless, monkeypatch):
    monkeypatch.setattr(host, "MAX_CPU_S", 0.05)
    terminal = Terminal({})
    output = run(f"echo a; seq 20000 > f; {endless}", terminal)
    assert (output.stdout, output.status) == ("", 2)
    assert "too much time or memory" in output.stderr
    assert run("test -e f", terminal).status == 1


def test_endless_output_is_stopped():
    output = run('A=$(seq 9999); while :; do echo "$A"; done')
    assert output.stdout.startswith("1\n2\n")
    assert "too much work" in output.stderr


@pytest.mark.parametrize(
    "words", ["a  b=c,d ", """'a "b"'c "d 'e'" '' $SITE/x$SITE""", "'$SITE' $SITE'x' $SITE_ $1", "a#b '*'"]
)
def test_a_lone_tool_gets_the_words_that_the_interpreter_would_give_it(words):
    def tool(arguments, stdin):
        return Output(repr(arguments))

    assert run(f"tool {words}", tool=tool) == run(f"true; tool {words}", tool=tool)


def test_a_slow_tool_is_not_stopped(monkeypatch):
    def slow(arguments, stdin):
        until_s = time.thread_time() + 0.15
        while time.thread_time() < until_s:
            pass
        return Output("done\n")

    monkeypatch.setattr(host, "MAX_CPU_S", 0.06)
    assert run("slow | cat", slow=slow) == Output("done\n")


@pytest.mark.parametrize(
    ("argv", "stdout", "status", "slept_s", "endless"),
    [
        (["cat", "/etc/hosts", "-"], "10.0.0.1 db\nin", 0, 0, False),
        (["/bin/sh", "-c", "echo $A; hostname; /start; exit 3"], "b\nweb-0\nstarted\n", 3, 0, False),
        (["echo", "$A; *"], "$A; *\n", 0, 0, False),
        (["sh", "-c", "sleep 40; sleep 50; date +%s"], "1000000090\n", 0, 90, False),
        (["sh", "-c", "until nc -z db 5432; do echo w; sleep 10; done"], "w\n" * 4, 0, 30, True),
        (["sh", "-c", "while :; do :; done"], "", 0, 0, True),
        (["sleep", "infinity"], "", 0, math.inf, False),
        (["sh", "-c", "echo a; tail -f /dev/null; echo b"], "a\n", 0, math.inf, False),
        (["timeout", "5", "sleep", "infinity"], "", 124, 5, False),
        (["nc", "db"], "", 1, 0, False),
        (["nginx"], "", 127, 0, False),
        (["/app/server"], "", 127, 0, False),
    ],
)
def test_a_program_in_a_pod(argv, stdout, status, slept_s, endless):
    ran = in_pod(*argv, stdin="in", nc=lambda arguments, stdin: Output(status=1))
    assert (ran.output.stdout, ran.output.status, *ran[1:3]) == (stdout, status, slept_s, endless)


def test_shells_nest_to_a_limit_and_each_has_its_own_files():
    def enter(arguments, stdin):
        return in_pod(*arguments, stdin=stdin, enter=enter, again=again).output

    def again(arguments, stdin):
        return enter(["sh", "-c", "again"], "")

    command = "echo 1 > /tmp/f; enter sh -c 'cat; ls /tmp; enter jq -n 2' < /tmp/f; cat /tmp/f"
    assert run(command, enter=enter) == Output("1\n2\n1\n")
    assert "nested 8 deep" in run("again", again=again).stderr


def test_a_script_gives_back_its_files_only_if_asked_and_changed():
    def left(*words, **keywords):
        files = {"/etc/app.conf": "port=1\n", "/var/log/big": "x", "/usr/local/note": "n"}
        place = {"environment": {}, "tools": {}, "now_unix_s": 0.0, "hostname": "node"}
        return run_script(list(words), "", files=files, **place, **keywords).files

    assert left(
        "sh", "-c", "sed -i s/1/2/ /etc/app.conf; rm /var/log/big; echo a >/tmp/a", keep_files=True
    ) == {
        "/etc/app.conf": "port=2\n",
        "/tmp/a": "a\n",
        "/usr/local/note": "n",
    }
    assert left("sed", "-i", "s/1/3/", "/etc/app.conf", keep_files=True)["/etc/app.conf"] == "port=3\n"
    assert left("cat", "/etc/app.conf", keep_files=True) is None
    assert left("rm", "/var/log/big") is None

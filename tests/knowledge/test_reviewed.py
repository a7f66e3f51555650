import pytest

from incident_env import InputError
from incident_env.episode.actions import Action
from incident_env.knowledge.folders import open_knowledge
from incident_env.knowledge.reviewed import read_reviewed
from incident_env.llm.conversation import Conversation

BRIEFING = {"action_types": ["read_logs"], "fault_types": [], "services": ["a"], "classic": False}


def skill(description, body="Body."):
    return f"---\ndescription: {description}\n---\n{body}\n"


def test_values_files_are_layered_in_order(write, tmp_path):
    write("k/environment.md", "Folder's platform")
    write("k/cluster.md", "Folder's cluster")
    for name in "abc":
        write(f"k/skill__{name}.md", skill("folder"))
    first = write(
        "1.yaml",
        f"image: x\nknowledge:\n  clusterNotes: One\n  extraSkills:\n    b: {skill('one')!r}\n".replace(
            "'", '"'
        ),
    )
    second = write(
        "2.yaml",
        "Knowledge:\r\n  environment: ''\r\n  cluster_notes: Two\r\n  extra-skills:\r\n    c: null\r\n"
        "    d: |\r\n      ---\r\n      description: two\r\n      ---\r\n      Body.\r\n",
    )
    reviewed = read_reviewed([tmp_path / "k"], [first, second], pytest.fail)
    assert {name: page.text for name, page in reviewed.pages.items()} == {
        "environment": "Folder's platform",
        "cluster": "Two",
    }
    assert {name: each.description for name, each in reviewed.skills.items()} == {
        "a": "folder",
        "b": "one",
        "d": "two",
    }
    assert reviewed.skills["b"].source == str(first)
    assert read_reviewed([tmp_path / "k"], [second, first], pytest.fail).pages["cluster"].text == "One"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("knowledge: text", ":1: 'knowledge' must hold lines"),
        ("knowledge:\n  environment: [a]", ":2: 'environment' must be text"),
        ("knowledge:\n  extraSkills:\n    ../x: y", ":3: '../x' is not a skill's name"),
        ("knowledge:\n\tenvironment: a", ":2: YAML is indented with spaces"),
    ],
)
def test_a_bad_values_file_is_refused_at_its_line(write, text, complaint):
    with pytest.raises(InputError, match=complaint):
        read_reviewed([], [write("v.yaml", text)], pytest.fail)


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("# none", "changes nothing"),
        ("a: b", "changes nothing"),
        ("knowledge: {enviroment: a}", "did you mean"),
    ],
)
def test_a_values_file_with_no_effect_is_pointed_out(write, text, warning):
    problems = []
    read_reviewed([], [write("v.yaml", text)], problems.append)
    assert [warning in problem for problem in problems] == [True]


def test_a_misplaced_skill_and_a_folder_that_gives_nothing_are_pointed_out(write):
    write("k/skills/README.md", "Our skills.")
    problems = []
    open_knowledge([write("k/skills/disks.md", skill("Full.")).parents[1]], warn=problems.append)
    misplaced, empty = problems
    assert misplaced.endswith("disks.md: left out: a skill's file is skills/NAME/SKILL.md")
    assert empty.startswith("nothing loads")


@pytest.mark.parametrize("name", ["environment.md", "notes.md"])
def test_no_other_file_may_be_a_link_out_of_the_folder(write, tmp_path, name):
    (tmp_path / "k").mkdir()
    (tmp_path / "k" / name).symlink_to(write("private.txt", "private"))
    with pytest.raises(InputError, match="may not lead out"):
        open_knowledge([tmp_path / "k"])


def test_the_hash_follows_what_an_agent_can_see(write, tmp_path):
    texts = [
        skill("x"),
        "\ufeff" + skill("x\nvalidated: 3").replace("\n", "\r\n"),
        skill("x", "Other."),
        skill("y"),
    ]
    folders = [write(f"{n}/skill__a.md", text).parent for n, text in enumerate(texts)]
    hashes = [open_knowledge([folder]).handbook().known.hash for folder in folders]
    assert [hashes.index(each) for each in hashes] == [0, 0, 2, 3]


@pytest.mark.parametrize("mode", ["json", "schema", "tools"])
def test_500_skills_add_only_their_catalogue_lines(write, tmp_path, mode):
    def request():
        known = open_knowledge([tmp_path / "k"]).handbook().known
        return Conversation("", BRIEFING, mode, known=known).request()

    write("k/skill__a.md", skill("First."))
    wanted = request()
    for number in range(500):
        write(f"k/skill__s{number:03d}.md", skill(f"Use for {number}.", "A long body. " * 100))
        wanted["messages"][0]["content"] += f"\n- s{number:03d}: Use for {number}."
    assert request() == wanted


def test_notes_come_last_so_that_a_new_one_keeps_the_prefix(write, tmp_path):
    def prompt():
        known = open_knowledge([tmp_path / "k"], frozen=False).handbook().known
        return Conversation("", BRIEFING, "json", known=known).system_prompt

    write("k/environment.md", "Two clusters.")
    write("k/skill__a.md", skill("First."))
    manual, without = Conversation("", BRIEFING, "json").system_prompt, prompt()
    write("k/notes.md", "- One.\n")
    one = prompt()
    write("k/notes.md", "- One.\n- Two.\n")
    assert one.startswith(without)
    assert without.startswith(manual)
    assert prompt() == one.removesuffix("```") + '- "Two."\n```'


def test_a_loaded_skill_counts_as_history_and_is_dropped_with_its_step(write):
    handbook = open_knowledge([write("k/skill__a.md", skill("First.", "x" * 1000)).parent]).handbook()
    handbook.load_skill("a")
    conversation = Conversation("", BRIEFING, "tools", known=handbook.known)
    conversation.add_aside(handbook.asides[0])
    for _ in range(2):
        conversation.add(Action("read_logs", "a"), "Quiet.")
    assert conversation.history_chars() > 1000
    conversation.shorten()
    assert [message["content"] for message in conversation.messages()[2:]] == ["", "Quiet."]

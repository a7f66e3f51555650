import os
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from incident_env import InputError
from incident_env.knowledge.skill import MAX_SKILL_CHARS, Skill, parse_skill, skill_text
from incident_env.knowledge.store import SkillStore

TEXT = "---\nname: disks\ndescription: Use when a disk fills.\n---\n\n# Disks\n\n---\nLook first.\n"
DISKS = Skill("disks", "Use when a disk fills.", "# Disks\n\n---\nLook first.")


@pytest.fixture
def problems():
    return []


@pytest.fixture
def store(tmp_path, problems):
    return SkillStore(tmp_path / "k", problems.append)


@pytest.mark.parametrize(
    "name", ["skills/disks/SKILL.md", "skill__disks.md", "disks/SKILL.md", "Skills/disks/skill.md"]
)
def test_each_layout(store, write, problems, name):
    path = write(f"k/{name}", TEXT)
    assert (store.skills(), store.skills()[0].source, problems) == ([DISKS], str(path), [])


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.replace("\n", "\r"),
        TEXT.encode("utf-16"),
        TEXT.replace(": ", ":\xa0"),
        "\n\n" + TEXT.replace("---\n", "--- \n", 2),
        TEXT.replace("description: Use when a", "Description: >\n  Use when\n  a"),
    ],
)
def test_a_file_as_people_save_it(store, write, problems, saved):
    write("k/skill__disks.md", saved)
    assert (store.skills(), problems) == ([DISKS], [])


@pytest.mark.parametrize(
    "front",
    [
        "description: Use when: [",
        "- a list",
        "a: &a [1]\nb: [*a, *a]",
        "a: " + "[" * 500,
        "a: !!bool x",
        "a: 2026-13-45",
    ],
    ids=["syntax", "list", "alias", "depth", "tag", "date"],
)
def test_broken_front_matter_keeps_the_body(store, write, problems, front):
    write("k/skill__disks.md", f"---\n{front}\n---\nLook first.")
    assert store.skills() == [Skill("disks", "", "Look first.")]
    assert ["front matter is broken" in problem for problem in problems] == [True]


@pytest.mark.parametrize(
    ("text", "flaw"),
    [
        (TEXT.replace("name: disks", "name: ../other"), "calls it '../other', but its name is 'disks'"),
        ("Look first.", "no description"),
        ("---\ndescription: x\nLook first.", "no closing"),
    ],
)
def test_a_flawed_skill_loads_under_its_own_name(store, write, problems, text, flaw):
    write("k/skills/disks/SKILL.md", text)
    [skill], [problem] = store.skills(), problems
    assert (skill.name, skill.body.endswith("Look first."), flaw in problem) == ("disks", True, True)


def test_what_cannot_be_read_is_left_out_and_the_rest_loads(store, write, problems):
    write("k/skill__disks.md", TEXT)
    write("k/skill__long.md", "x" * (MAX_SKILL_CHARS + 1))
    write("k/skill__newer.md", "---\nformat: 2\n---\nx")
    os.mkfifo(store.folder / "skill__pipe.md")
    (store.folder / "skill__ring.md").symlink_to("skill__ring.md")
    assert store.skills() == [DISKS]
    for problem, cause in zip(problems, ["at most", "format 2", "regular", "regular"], strict=True):
        assert cause in problem


def test_a_mounted_config_map(store, write, problems):
    write("k/..2026_10_12/skill__disks.md", TEXT)
    (store.folder / "..data").symlink_to("..2026_10_12")
    (store.folder / "skill__disks.md").symlink_to("..data/skill__disks.md")
    assert (store.skills(), problems) == ([DISKS], [])


def test_a_link_out_of_the_folder_is_neither_read_nor_written(store, write, problems):
    outside = write("k-outside/SKILL.md", TEXT)
    (store.folder / "skills").mkdir(parents=True)
    (store.folder / "skills/disks").symlink_to(outside.parent)
    (store.folder / "skill__flat.md").symlink_to(outside)
    assert store.skills() == []
    assert ["may not lead out" in problem for problem in problems] == [True, True]
    for change in (lambda: store.put(replace(DISKS, body="new")), lambda: store.delete("disks")):
        with pytest.raises(InputError, match="may not lead out"):
            change()
    assert outside.read_text() == TEXT


@pytest.mark.parametrize("name", ["../x", "..", ".", "", "a/b", "a\\b", "c:x", "a\0", "a\n", "x" * 101])
def test_a_name_cannot_reach_outside(store, tmp_path, name):
    for use in (store.delete, lambda name: store.put(replace(DISKS, name=name))):
        with pytest.raises(InputError, match="not a skill's name"):
            use(name)
    assert list(tmp_path.rglob("*.md")) == []


def test_replacing_and_deleting(store, write, problems):
    write("k/skill__disks.md", TEXT)
    kept = write("k/skills/a/diagram.txt", "mine")
    newer, both = replace(DISKS, body="New."), Skill("b", "Both.", "A, B.", {"kind": "reflection"})
    for skill in (newer, Skill("a", "A.", "A."), Skill("B", "B.", "B.")):
        store.put(skill)
    store.put(both)
    store.delete("A")
    assert store.skills() == [both, newer]
    assert (store.delete("disks"), store.delete("disks"), store.skills()) == (True, False, [both])
    assert (kept.exists(), problems) == (True, [])


@pytest.mark.parametrize(
    "change",
    [
        {"description": ""},
        {"body": "x" * MAX_SKILL_CHARS},
        {"details": {"Name": 1}},
        {"details": {"a": object()}},
    ],
)
def test_a_skill_that_would_not_load_cleanly_replaces_nothing(store, change):
    store.put(DISKS)
    with pytest.raises(InputError):
        store.put(replace(DISKS, **change))
    assert store.skills() == [DISKS]


@given(st.text(st.sampled_from("-.:#&*'\" \n\r\ta\xa0\x85\u2028é")) | st.text())
def test_any_detail_comes_back_as_it_was_written(text):
    skill = replace(DISKS, details={"promises": text, "more": [f"\n---\n{text}"]})
    assert parse_skill("disks", skill_text(skill), "", pytest.fail) == skill


def test_format_1():
    text = Path(__file__).with_name("skill_format_1.md").read_text()
    skill = parse_skill("list-jobs", text, "", pytest.fail)
    assert (skill.details["validated"], skill_text(skill)) == ({"site": "4be1c07a", "round": 2}, text)


def test_other_peoples_skills_load(outside_data, problems):
    for folder in (outside_data, outside_data / "skills"):
        skills = SkillStore(folder, problems.append).skills()
        assert [skill.name for skill in skills] == ["on-call-handoff-patterns", "postmortem-writing"]
        assert all("Use " in skill.description and skill.body.startswith("# ") for skill in skills)
    assert problems == []

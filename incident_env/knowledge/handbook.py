"""Knowledge as an agent has it for one episode."""

import json
import re

from incident_env.episode.records import Aside, Known, Turn
from incident_env.errors import InputError
from incident_env.knowledge.notes import Note, RecentNotes, checked_note
from incident_env.knowledge.reviewed import ReviewedKnowledge, digest, render
from incident_env.llm.asides import LOAD_SKILL, SAVE_NOTE, Tool
from incident_env.llm.replies import one_line

MAX_NOTES_PER_EPISODE = 5  # so that one episode cannot push all the others' out of the prompt

_MAX_NAME_CHARS = 120
_MARKUP = re.compile(r"`|<(?![\s\d=])")  # could pass for the end of the block, or a chat template's token


class Handbook:
    """It touches no file. Its notes are saved with the episode's record, by whoever writes that."""

    def __init__(self, reviewed: ReviewedKnowledge, recent: RecentNotes, frozen: bool) -> None:
        prompt = "\n\n".join(filter(None, [reviewed.prompt, _notes_section(recent)]))
        offered: dict[Tool, bool] = {LOAD_SKILL: bool(reviewed.skills), SAVE_NOTE: not frozen}
        tools = [tool for tool, is_offered in offered.items() if is_offered]
        self.known = Known(hash=digest(reviewed.hash, prompt), prompt=prompt, tools=tools)
        self.asides: list[Aside] = []
        self._reviewed = reviewed
        self._recent = recent
        self._saved: list[Note] = []

    @property
    def prompt(self) -> str:
        """The description, the cluster notes, the catalogue of skills, then the learned notes."""
        return self.known.prompt

    @property
    def skills(self) -> dict[str, str]:
        """The description of each skill, by name."""
        return {skill.name: skill.description for skill in self._reviewed.skills.values()}

    def load_skill(self, name: str) -> str:
        """Its body, or a line that starts with ERROR and lists the skills."""
        return self.consult(LOAD_SKILL, name, Turn()).result

    def save_note(self, note: str) -> str:
        """A line that starts with ERROR if it is refused."""
        return self.consult(SAVE_NOTE, note, Turn()).result

    def consult(self, tool: Tool, argument: str, asking: Turn) -> Aside:
        aside = self._load(argument) if tool == LOAD_SKILL else self._save(argument)
        if not (aside.refused and tool == SAVE_NOTE):  # what was refused as a secret stays out of the record
            aside.reply, aside.reasoning = asking.reply, asking.reasoning
        self.asides.append(aside)
        return aside

    def _load(self, given: str) -> Aside:
        name = one_line(given, _MAX_NAME_CHARS)
        if skill := self._reviewed.skills.get(name.lower()):
            return Aside(tool=LOAD_SKILL, argument=skill.name, result=skill.body or "(This skill is empty.)")
        result = f"ERROR: no skill named '{name}'. Available skills: {', '.join(self.skills) or 'none'}"
        return Aside(tool=LOAD_SKILL, argument=name, result=result, refused=True)

    def _save(self, given: str) -> Aside:
        try:
            note = self._accepted(given)
        except InputError as error:
            return Aside(tool=SAVE_NOTE, argument="(refused)", result=f"ERROR: {error}.", refused=True)
        self._saved.append(note)
        return Aside(tool=SAVE_NOTE, argument=note.text, result="Saved. Later episodes will be shown it.")

    def _accepted(self, given: str) -> Note:
        if SAVE_NOTE not in self.known.tools:
            raise InputError("knowledge is frozen in this run, so no note can be saved")
        note = Note(checked_note(given))
        if any(note.id == earlier.id for earlier in [*self._recent.notes, *self._saved]):
            raise InputError("that is already noted")
        if len(self._saved) >= MAX_NOTES_PER_EPISODE:
            raise InputError(f"an episode may save at most {MAX_NOTES_PER_EPISODE} notes")
        if self._recent.full:
            raise InputError("the notes are full until a person promotes or deletes some")
        return note


def _notes_section(recent: RecentNotes) -> str:
    strings = (json.dumps(note.dated, ensure_ascii=False) for note in recent.notes)
    quoted = [_MARKUP.sub(lambda match: f"\\u{ord(match[0]):04x}", string) for string in strings]
    return render("notes", quoted=quoted, omitted=recent.omitted) if quoted else ""

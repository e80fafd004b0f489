"""`tune`: from a team and its data to a scored model, one stage after another."""

import gc
import os
import shutil
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from zteam.agents.roster import tools_to_confirm
from zteam.commons.errors import ConfigError
from zteam.commons.extras import needs_extra
from zteam.commons.files import write_text
from zteam.commons.hub import read_hub_settings
from zteam.commons.results import Budget
from zteam.commons.terminal import tell
from zteam.evaluation.learning import check_teacher, folder_of
from zteam.evaluation.targets import Target, build_target, nobody_to_confirm
from zteam.evaluation.tasks import Task, Tasks, read_tasks_and_files
from zteam.evaluation.trials import Scorer, check_scorer
from zteam.llm import LLM
from zteam.llm.model import Model
from zteam.llm.tuned import TUNING_FILE, Tuning
from zteam.tuning.card import CARD_FILE, Card, dropped_lines
from zteam.tuning.data import Data
from zteam.tuning.lessons import Lesson, lessons_from, tuning_for
from zteam.tuning.likeness import TasksToAvoid
from zteam.tuning.pupils import Pupils
from zteam.tuning.schedule import Progress, batches_of
from zteam.tuning.scoring import Check, HeldBack, Trial, threshold_for
from zteam.tuning.teacher import Teacher
from zteam.tuning.tokens import samples_of

if TYPE_CHECKING:
    from zteam.tuning.base_model import BaseModel
    from zteam.tuning.folders import Folders

DEFAULT_BASE = "ibm-granite/granite-4.0-350m"
TEACHERS_TASKS = 200
_UNTUNED_REPLY = 300  # in tokens. A tiny model that has not been tuned may write on without end

StrPath = str | os.PathLike[str]


def tune(
    target: Target,
    data: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    base: StrPath = DEFAULT_BASE,
    check: Tasks | None = None,
    teacher: Model | None = None,
    tasks: int = TEACHERS_TASKS,
    minutes: float | None = None,
    passes: int | None = None,
    scorer: Scorer = "contains",
    budget: Budget | None = None,
    confirm: bool = True,
) -> Card:
    """Train a small model on a team's work, write it to a folder that `LLM.local` runs, and return its `Card`.

    It needs the extra `tune`. After an interruption, run it again with the same arguments to go on.

    Args:
        target: The agent or team, or a function that builds it. Such a function runs again for each task.
        data: One or more paths of examples files, cassettes, evaluations, or folders of them.
        out: The folder for the model. A tuned model that is already there is replaced, unless the new one scores worse.
            Unfinished work is kept beside it, in a folder whose name ends in `.work`.
        base: The model to start from: a Hugging Face id, or a folder of safetensors.
        check: Test tasks, in any form that `evaluate` takes. They are run with the real tools, before and after the
            training. Without them, a tenth of the data is kept out of the training and used for the score.
        teacher: A large model that first writes more tasks, and solves them with the real tools.
        tasks: How many tasks the teacher writes.
        minutes: The longest that the training may take. Downloading, the teacher and scoring take extra time.
        passes: How many times to go over the data. The default is 2, and up to 12 for very little data.
        scorer: How the answers to the test tasks are scored, as in `evaluate`.
        budget: The limits for each run of a test task or of a teacher's task.
        confirm: Pass `False` to let those runs make changes with nobody to confirm them. Otherwise a tool that needs a
            confirmation is an error, and with a teacher every tool must have `changes=False`.
    """
    for name, value in {"tasks": tasks, "minutes": minutes, "passes": passes}.items():
        if value is not None and not value > 0:
            raise ConfigError(f"{name} must be more than 0, not {value!r}.")
    check_teacher(teacher)
    read_hub_settings()
    with needs_extra("tune"):
        if missing := next((each for each in ("torch", "transformers", "peft") if not find_spec(each)), None):
            raise ModuleNotFoundError(name=missing)
        from zteam.tuning.folders import Folders, refuse_inside
    paths = [Path(each).expanduser() for each in ([data] if isinstance(data, str | os.PathLike) else data)]
    to_check, check_files = ([], []) if check is None else read_tasks_and_files(check)
    folders = Folders(out, [*paths, *check_files, Path(base).expanduser()])
    if teacher:
        refuse_inside(folders.work / folder_of(teacher), [*paths, *check_files])
    check_scorer(scorer, to_check)
    team = build_target(target, to_check[0] if to_check else Task("", ""))
    if to_check and confirm and (names := tools_to_confirm(team)):
        raise nobody_to_confirm(names)
    pupils, avoided = Pupils(team), TasksToAvoid(each.text for each in to_check)
    hired = teacher and Teacher(teacher, folders.work / folder_of(teacher), may_change=not confirm)
    pupils.check_contexts(to_check)
    if hired:
        hired.check_harmless(pupils)
        if team is target and not confirm:
            tell(f"{pupils.outermost} is not built by a function, so the teacher's tasks share one state.")
    gathered = Data(pupils, avoided)
    for path in paths:
        gathered.add(path)
    if not gathered.runs:
        raise ConfigError(" ".join(["There is no chain to learn from.", *dropped_lines(gathered.dropped)]))
    if hired:
        hired.check_seeds(gathered.runs, pupils)

    from zteam.tuning.base_model import BaseModel  # only now, since it takes seconds

    start = BaseModel(os.fspath(base))
    start.check_fits()
    with folders.in_use():
        if hired and (written := hired.write(tasks, gathered.runs, pupils, avoided, gathered.dropped)):
            gathered.add(hired.solve(target, written, budget), "written and solved by the teacher", only=written)
        learned, held_back = (gathered.runs, []) if to_check else gathered.split()
        chains = Counter(chain.agent for run in learned for chain in run.chains)
        for line in [f"Learning from {chains.total()} chains.", *dropped_lines(gathered.dropped)]:
            tell(line)
        if untaught := [each.name for each in pupils if each.name not in chains]:
            tell(f"There is no chain for {', '.join(untaught)}, so the model will not know that work.")
        lessons = lessons_from(learned, pupils)
        exam = Check(target, to_check, scorer, budget, confirm) if to_check else HeldBack(held_back, pupils)
        has_a_rival = _is_up_to_date(folders.out, tuning := tuning_for(lessons))
        before = _scored_rival(exam, folders) if has_a_rival else _scored_before(exam, start, folders)
        progress, passes_made = _train(lessons, start, folders, minutes, passes)
        gc.collect()  # the engine needs the memory that training held
        tuning.write(folders.draft)
        after = _scored_after(exam, folders)
        tuning.threshold = threshold_for(after)
        tuning.write(folders.draft)
        card = Card(
            folder=folders.out,
            base=Path(base).name if Path(base).expanduser().exists() else start.name,
            chains=chains,
            sources=gathered.sources,
            dropped=gathered.dropped,
            passes=passes_made,
            minutes=progress.seconds / 60,
            tokens=progress.tokens,
            was_checked=bool(to_check),
            held_back=sum(len(each.chains) for each in held_back),
            had_a_rival=has_a_rival,
            before=before,
            after=after,
            threshold=tuning.threshold,
        )
        write_text(folders.draft / CARD_FILE, card.as_markdown())
        if (card.is_worse or not card.after) and (folders.out / TUNING_FILE).exists():  # that one may be in use
            return replace(card, folder=folders.draft)
        folders.publish()
        return card


def _is_up_to_date(folder: Path, tuning: Tuning) -> bool:
    """Whether the folder holds a tuned model for the same agents and tools, which the new one must then match."""
    try:
        return Tuning.read(folder).agents == tuning.agents
    except ConfigError:
        return False


def _scored_rival(exam: Check | HeldBack, folders: "Folders") -> list[Trial]:
    tell(f"Scoring the model that is in {folders.out} now.")
    written = (folders.out / TUNING_FILE).stat().st_mtime_ns
    return exam.trials(LLM.local(folders.out), folders.for_(f"{exam.name}-before", str(written)))


def _scored_before(exam: Check | HeldBack, start: "BaseModel", folders: "Folders") -> list[Trial]:
    """This also shows, before any training, that the engine can run such a model."""
    from zteam.tuning.folders import discard

    tell("Scoring the model before tuning.")
    copy = folders.for_("base", str(start.folder))
    try:
        model = LLM.local(start.runnable(copy), max_tokens=_UNTUNED_REPLY if isinstance(exam, Check) else None)
        return exam.trials(model, folders.for_(f"{exam.name}-before", str(start.folder)))
    finally:
        discard(copy)


def _train(
    lessons: Sequence[Lesson], start: "BaseModel", folders: "Folders", minutes: float | None, passes: int | None
) -> tuple[Progress, float]:
    """Write the trained model as the draft. It gives how far training got, and how many passes that is."""
    from zteam.tuning.training import Trainer

    written = [sample for each in lessons for sample in samples_of(each, start.template, start.tokenizer)]
    if not (samples := [each for each in written if len(each.ids) <= start.longest]):
        raise ConfigError(f"Every chain is longer than the {start.longest} tokens that {start.name} can read.")
    if len(samples) < len(written):
        tell(f"Dropped {len(written) - len(samples)} because they are longer than the model can read.")
    batches = batches_of(samples, passes)
    model = start.load(max(len(each) * len(each[0].ids) for each in batches))
    trainer = Trainer(model, batches, minutes and minutes * 60, folders.work)
    trainer.train()
    folders.clear_draft()
    start.save_tuned(trainer.model, folders.draft)
    return trainer.progress, trainer.progress.tokens / sum(len(each.ids) for each in samples)


def _scored_after(exam: Check | HeldBack, folders: "Folders") -> list[Trial]:
    tell("Scoring the tuned model.")
    results = folders.work / f"{exam.name}-after"
    shutil.rmtree(results, ignore_errors=True)  # those of an earlier model would be taken for this one's
    return exam.trials(LLM.local(folders.draft), results)

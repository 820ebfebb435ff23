"""The systems that `--model` and `--system` add to one snapshot, with no edit to the config."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from filelock import FileLock

from factpipe.config import Model, System
from factpipe.config.file import checked_settings
from factpipe.config.models import PROVIDERS
from factpipe.config.snapshot import SnapshotSettings
from factpipe.context import RunContext, read_settings
from factpipe.evidence.library import embedder_of
from factpipe.operations.preflight import check_models, open_context
from factpipe.operations.rescoring import rescore
from factpipe.schema.tables import PREDICTIONS
from factpipe.systems.base import Baseline
from factpipe.systems.registry import chosen_systems, systems_for
from factpipe.util.errors import InputError, suggest
from factpipe.warehouse.slices import LEADERBOARDS
from factpipe.warehouse.store import SnapshotStore


@dataclass(frozen=True)
class ModelFlags:
    model: str
    """`PROVIDER/NAME`."""
    base_url: str | None = None
    api_key_env: str | None = None
    kind: str | None = None
    repeats: int | None = None
    prompt: str | None = None
    name: str | None = None


def model_flags(model: str | None, **others: Any) -> ModelFlags | None:
    for flag in (flag for flag, value in others.items() if value is not None and model is None):
        raise InputError(f"--{flag.replace('_', '-')} goes with --model.")
    return None if model is None else ModelFlags(model, **others)


def of_flags(context: RunContext, flags: ModelFlags) -> SnapshotSettings:
    """Return the system that the flags describe. `context` is the snapshot's."""
    key, model = _model(context, flags)
    given = {"kind": flags.kind or "closed-book", "model": key, "repeats": flags.repeats, "prompt": flags.prompt}
    system = checked_settings(System, given)
    name, known = _plain(flags.name or model.model), context.config.known_systems
    if name in known and not flags.name and (known[name].kind, known[name].prompt) != (system.kind, system.prompt):
        name = f"{name}@{system.kind}" + f"+{system.prompt}" * bool(system.prompt)
    if flags.name not in (None, name):
        raise InputError(f'--name: "{flags.name}" may hold only letters, digits, dots, dashes and underscores.')
    if name in known and (known[name].model != key or (name not in context.own.systems and known[name] != system)):
        raise InputError(f'Another system is called "{name}" here. Give this one a name of its own with --name.')
    return SnapshotSettings(models={key: model}, systems={name: system}, prompts=_own_prompts(context, [system]))


def _plain(name: str) -> str:
    """Return the last part of a model's name, with only what a folder's name may hold."""
    return re.sub(r"[^\w.+@-]+", "-", name.rstrip("/").rpartition("/")[2]).lstrip(".+@-")[:80] or "model"


def _model(context: RunContext, flags: ModelFlags) -> tuple[str, Model]:
    """Return the model with its key. A section of the config for the same model lends its price and other settings."""
    provider, _, name = flags.model.partition("/")
    if provider not in PROVIDERS or not name:
        advice = "" if provider in PROVIDERS else f" {suggest(provider, PROVIDERS)}"
        raise InputError(f'--model "{flags.model}": write PROVIDER/NAME, such as openai/gpt-5-mini.{advice}')
    given = {"provider": provider, "model": name, "base_url": flags.base_url, "api_key_env": flags.api_key_env}
    sections = (context.base or context).config.models
    same = {
        key: own
        for key, own in (sections | context.own.models | sections).items()
        if (own.provider, own.model) == (provider, name) and flags.base_url in (None, own.base_url)
    }
    key, section = next(iter(same.items()), (_plain(name), None))
    lent = section.model_dump(exclude_unset=True) if section else {}
    model = checked_settings(Model, lent | {flag: value for flag, value in given.items() if value})
    other = context.config.models.get(key, model)
    return (key if (other.provider, other.model) == (provider, name) else _plain(flags.model.replace("/", "-"))), model


def of_config(context: RunContext, names: Sequence[str]) -> SnapshotSettings:
    """Return these systems of the home's config, with the models that they need."""
    base = context.base or context
    built = (systems_for(base)[name] for name in chosen_systems(base, names))
    systems = {system.name: system.settings for system in built if not isinstance(system, Baseline)}
    keys = {key for own in systems.values() for key in (own.model, embedder_of(own.retriever or "bm25")) if key}
    models = {key: base.config.models[key] for key in sorted(keys)}
    for key, model in models.items():
        if (other := context.config.models.get(key, model)).model != model.model:
            raise InputError(f'Here "{key}" stands for {other.model}. Give [models.{key}] another name in the config.')
    return SnapshotSettings(models=models, systems=systems, prompts=_own_prompts(context, list(systems.values())))


def _own_prompts(context: RunContext, systems: Sequence[System]) -> dict[str, str]:
    """Return the texts of the systems' own prompts, for a frozen benchmark to keep."""
    home, prompts = context.base or context, {}
    for name in (system.prompt for system in systems if system.prompt and context.own.frozen is not None):
        prompts[name] = context.prompt(name).source
        if (context.home.prompts / f"{name}.md").is_file() and home.prompt(name).source != prompts[name]:
            raise InputError(f'This benchmark keeps another prompt called "{name}". Give the new text a new name.')
    return prompts


def with_added(context: RunContext, snapshot: str, added: SnapshotSettings) -> RunContext:
    """Return the snapshot's context as it would be with these systems, or raise if they cannot run."""
    check_models(context := context.with_settings(snapshot, context.own.plus(added)))
    return context


@contextmanager
def kept_if_it_answers(store: SnapshotStore, added: SnapshotSettings | None) -> Iterator[None]:
    """Store the systems with the snapshot, and take out again a new one whose run gave nothing, as after a typo."""
    if not added:
        yield
        return
    home, path, has_ended = store.home, store.home.added_settings(store.snapshot), False
    with FileLock(home.turns / f"{store.snapshot}.settings"):
        before = read_settings(path)
        home.write(path, before.plus(added).to_json())
    try:
        yield
        has_ended = True
    finally:
        answers = store.scan(PREDICTIONS, *store.manifest().consistent()).select("system", "outcome").unique().collect()
        new = added.systems.keys() - before.systems.keys()
        # One that was not asked stays, since its answers may come later, as by file.
        failed = new & set(answers["system"]) if has_ended else new
        if failed := failed - {system for system, outcome in answers.iter_rows() if outcome != "error"}:
            _take_out(store, sorted(failed), added.models.keys() - before.models.keys())
            if has_ended and store.manifest().get(LEADERBOARDS):
                rescore(open_context(home, store.snapshot), store.snapshot)


def _take_out(store: SnapshotStore, systems: Sequence[str], new_models: set[str]) -> None:
    home, path = store.home, store.home.added_settings(store.snapshot)
    with FileLock(home.turns / f"{store.snapshot}.settings"):
        stored = read_settings(path)
        kept = {name: system for name, system in stored.systems.items() if name not in systems}
        unused = new_models - {
            key for own in kept.values() for key in (own.model, embedder_of(own.retriever or "bm25"))
        }
        models = {key: model for key, model in stored.models.items() if key not in unused}
        home.write(path, stored.model_copy(update={"systems": kept, "models": models}).to_json())
    if store.folder.exists():
        store.forget(lambda entry: entry.key.part in {*systems, *unused})

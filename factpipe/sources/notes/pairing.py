"""Pairs each note with its post: from the archive, else from X."""

from collections.abc import Sequence

import polars as pl

from factpipe.config import Curation
from factpipe.context import RunContext
from factpipe.curation.base import FilterOutcome, Rejection
from factpipe.models.structured import Failure
from factpipe.schema.records.benchmark import Pair
from factpipe.schema.tables import POSTS
from factpipe.sources.base import PostText
from factpipe.sources.notes.lookup import Found, post_lookup_for
from factpipe.util.progress import log
from factpipe.util.text.language import UNDETERMINED, detect_language, language_from_tag
from factpipe.warehouse.manifest import Entry
from factpipe.warehouse.store import SnapshotStore


def notes_only(curation: Curation) -> bool | None:
    """Whether claims are written from the notes alone. None leaves it to whether there is any post text."""
    return curation.notes_only if curation.model else False


def pair_with_posts(
    context: RunContext, store: SnapshotStore, raw: Entry, notes: Sequence[Pair]
) -> tuple[list[FilterOutcome], set[str]]:
    """Return what became of each note, and the ids of those whose post a token could still fetch."""
    if notes_only(context.config.curation) or not notes:
        return list(notes), set()
    lookup, posts = post_lookup_for(context), _archived_posts(store, raw, notes)
    posts |= lookup.look_up([note for note in notes if note.item_id not in posts])
    missing = {note.item_id for note in notes} - posts.keys()
    if not (posts or raw.rows(POSTS.name)):
        stand_alone = notes_only(context.config.curation) is None
        log.warning(
            "There are no posts beside the notes (such as in posts.jsonl) and %s is not set, so %s.",
            lookup.settings.token_env,
            "claims are written from the notes alone" if stand_alone else "no note can be paired",
        )
        if stand_alone:
            return list(notes), missing
    return [_paired(note, posts.get(note.item_id, Rejection("no_post"))) for note in notes], missing


def _archived_posts(store: SnapshotStore, raw: Entry, notes: Sequence[Pair]) -> Found:
    items = {note.post_id: note.item_id for note in notes}
    posts = store.read(POSTS, raw, where=pl.col("post_id").is_in(list(items)) & (pl.col("text") != ""))
    return {items[p.post_id]: PostText(p.text, language_from_tag(p.language) or detect_language(p.text)) for p in posts}


def _paired(note: Pair, post: PostText | Rejection | Failure) -> FilterOutcome:
    if not isinstance(post, PostText):
        return post
    if post.language != note.language:
        reason = "post_has_no_words" if post.language == UNDETERMINED else "post_in_other_language"
        return Rejection(reason, post.language)
    return note.model_copy(update={"context": post.text})

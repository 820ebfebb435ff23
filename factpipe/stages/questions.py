"""What each system may see of each claim. Every rule against leaks is applied here."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from factpipe.evidence.library import Embargo
from factpipe.evidence.window import Window
from factpipe.models.messages import NOT_ASKED, Image
from factpipe.models.structured import Failure
from factpipe.schema.records.benchmark import Claim, Document, Pair
from factpipe.schema.tables import IMAGES, INFLUENCE
from factpipe.stages.evidence import Libraries, library_entries
from factpipe.stages.plan import INFLUENCE_KEY, RAW, Survey
from factpipe.systems.base import NoAnswerError, Question, System
from factpipe.util.hashing import hash_value
from factpipe.util.text.words import words


def pose(survey: Survey, system: System, claims: Sequence[tuple[Claim, Pair]], libraries: Libraries) -> list[Question]:
    weighed = [survey.current[INFLUENCE_KEY]] if system.needs_influence else []
    influence = dict(survey.store.scan(INFLUENCE, *weighed).select("item_id", "relative").collect().iter_rows())
    images = _images(survey, [name for _, pair in claims for name in pair.images]) if system.takes_images else {}
    digests = {
        domain: hash_value([entry.digest for entry in library_entries(survey, domain)])
        for domain in {claim.domain for claim, _ in claims}
    }
    questions = []
    for claim, pair in claims:
        reach = _Reach(survey, system, claim, pair, libraries)
        on_the_web = system.settings.search_in == "web"
        searcher = survey.project.searcher if on_the_web else None
        questions.append(
            Question(
                claim.claim_id,
                claim.text,
                claim.date,
                claim.language,
                reach.search_the_web if on_the_web else reach.search,
                (lambda document: [document]) if on_the_web else reach.page_of,
                [url for url in claim.evidence_urls if system.track == "guided" and not reach.embargo.covers_url(url)],
                [images[name] for name in pair.images if name in images],
                influence.get(claim.item_id),
                searcher.usd_per_query if searcher else 0,
                digests[claim.domain],
            )
        )
    return questions


def _images(survey: Survey, names: Sequence[str]) -> dict[str, Image]:
    """Those that came with the input, and where crawling is on, those at an address."""
    landed = survey.store.read(IMAGES, survey.current[RAW]) if names else []
    found = {row.name: Image(media_type=row.media_type, base64=row.base64) for row in landed}
    links = [name for name in names if name.startswith(("http://", "https://"))]
    return found | survey.project.crawler.images([url for url in links if not survey.project.blocklist.covers(url)])


@dataclass
class _Reach:
    survey: Survey
    system: System
    claim: Claim
    pair: Pair
    libraries: Libraries

    @cached_property
    def embargo(self) -> Embargo:
        window, pair = Window.until(self.claim.date, self.system.undated), self.pair
        return Embargo(window, pair.post_id, pair.withheld, pair.review_url, pooled=self.system.track == "pooled")

    def search(self, query: str, count: int) -> list[Document]:
        claim, library = self.claim, self.libraries.of(self.claim.domain)
        if self.system.track != "gold" and claim.text.startswith(NOT_ASKED):
            return library.drawn(count, query)
        if self.system.track != "gold":
            return library.search(query, self.embargo, count, self.system.retriever)
        where = {"evidence_id": f"oracle-{claim.item_id}", "language": claim.language, "origin": "dataset"}
        gold, asked = library.gold(claim), set(words(query))
        # A cited page is gold as a whole, and most of its passages are about other things.
        cited = sorted((d for d in gold if d.origin == "cited"), key=lambda d: -len(asked.intersection(words(d.text))))
        return [d for d in gold if d not in cited[count:]] or (
            [Document(**where, text=self.pair.oracle)] if self.pair.oracle else []
        )

    def page_of(self, passage: Document) -> list[Document]:
        embargo = None if self.system.track == "gold" else self.embargo
        return self.libraries.of(self.claim.domain).page(passage, embargo)

    def search_the_web(self, query: str, count: int) -> list[Document]:
        """A document per page, of those passages that the library too would let the system read."""
        found = self.survey.project.gatherer(self.claim.language).search([query], self.system.name)[query]
        if isinstance(found, Failure):
            raise NoAnswerError("error", found.cause)
        pages: dict[str | None, list[Document]] = {}
        for passage in found:
            if self.embargo.window.admits(passage) and not self.embargo.covers(passage):
                pages.setdefault(passage.page_id, []).append(passage)
        texts = [(own[0], " ".join(passage.text for passage in own)) for own in list(pages.values())[:count]]
        return [d.model_copy(update={"evidence_id": f"{d.page_id}-{hash_value(t)[:12]}", "text": t}) for d, t in texts]

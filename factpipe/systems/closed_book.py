"""Asks a language model for a verdict from the claim and its date alone."""

from collections.abc import Sequence

from factpipe.models.messages import Request
from factpipe.systems.base import Answer, Checker, Question
from factpipe.vocabulary import Label

VERDICT_WORDS: dict[Label, str] = {
    "supported": "True",
    "refuted": "False",
    "nei": "Not enough evidence",
    "conflicting": "Conflicting evidence",
}
_MAX_TOKENS = 16


class ClosedBook(Checker):
    model_role = "generator"
    prompts = ("closed_book",)
    options = ("max_tokens",)

    def check(self, questions: Sequence[Question], labels: Sequence[Label]) -> list[Answer]:
        prompt = self.load_prompt("closed_book")
        choices = tuple(VERDICT_WORDS[label] for label in labels)
        requests = [
            Request.of(
                prompt.render(claim=question.text, date=question.date and question.date.date(), choices=choices),
                max_tokens=self.settings.max_tokens or _MAX_TOKENS,
                choices=choices,
            )
            for question in questions
        ]
        return [Answer.from_response(r) for r in self.gateway.generate(self.model, requests, self.name)]

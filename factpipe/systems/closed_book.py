"""Asks a language model for a verdict from the claim and its date alone."""

from collections.abc import Sequence

from factpipe.models.messages import Request
from factpipe.systems.base import VERDICT_WORDS, Answer, Checker, Question
from factpipe.vocabulary import Label

_LOCAL_TOKENS = 16


class ClosedBook(Checker):
    model_role = "generator"
    prompts = ("closed_book",)
    options = ("effort", "max_tokens")

    def check(self, questions: Sequence[Question], labels: Sequence[Label]) -> list[Answer]:
        prompt = self.load_prompt("closed_book")
        choices = tuple(VERDICT_WORDS[label] for label in labels)
        requests = [
            Request.of(
                prompt.render(claim=question.text, date=question.date and question.date.date(), choices=choices),
                max_tokens=self.token_limit(_LOCAL_TOKENS),
                effort=self.settings.effort,
                choices=choices,
            )
            for question in questions
        ]
        return [Answer.from_response(r) for r in self.gateway.generate(self.model, requests, self.name)]

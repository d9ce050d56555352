"""Run the whole assignment, and write it as text, JSON, an answer key or a worked calculation."""

import json
import os
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

from nbexact.assignment.reviews.corpus import CLASSES, find_sets, read_tokens
from nbexact.assignment.reviews.model import MODELS, POS, decide, values
from nbexact.assignment.reviews.peer import sklearn_right
from nbexact.assignment.reviews.vocabulary import Vocabulary, choose_vocabulary
from nbexact.errors import InputError
from nbexact.files import StrPath
from nbexact.kernel.posterior import Posterior
from nbexact.model.estimate import Estimate
from nbexact.model.explain import Term, aligned, worked
from nbexact.model.logspace import LogPosterior
from nbexact.model.markup import markdown_text
from nbexact.model.output import Style

PLAIN = Style("text")


class Experiment:
    """Both models, trained on the training reviews, with the training share as the prior."""

    def __init__(
        self,
        data: StrPath,
        test: StrPath | None = None,
        vocabulary: StrPath | Vocabulary = "handout",
        style: Style = PLAIN,
    ) -> None:
        self.style = style
        training, self.reviews = find_sets(data, test)
        self.words = choose_vocabulary(vocabulary, training)
        self.training = [self.words.document(read_tokens(review.path)) for review in training]
        self.labels = [review.label for review in training]
        self.truth = [review.label for review in self.reviews]
        self.priors = [Estimate(self.labels.count(c), len(training)) for c in range(len(CLASSES))]
        self.estimates = {
            name: model.train(self.training, self.labels, len(self.words))
            for name, model in MODELS.items()
        }

    @cached_property
    def test(self) -> Sequence[dict[int, int]]:
        return [self.words.document(read_tokens(review.path)) for review in self.reviews]

    @cached_property
    def posteriors(self) -> dict[str, Sequence[Posterior | LogPosterior]]:
        prior = self.priors[POS].value
        posteriors: dict[str, Sequence[Posterior | LogPosterior]] = {}
        for name, model in MODELS.items():
            theta = values(self.estimates[name])
            if self.style.arithmetic == "log":
                posteriors[name] = model.log_posteriors(self.test, theta, prior)
            else:
                posteriors[name] = model.posteriors(self.test, theta, prior)
        return posteriors

    def right(self, model: str) -> int:
        pairs = zip(self.posteriors[model], self.truth, strict=True)
        return sum(decide(posterior) == label for posterior, label in pairs)

    def _ratio(self, above: int | Fraction, below: int | Fraction) -> str:
        return f"{above}/{below} = {self.style.ratio(*Fraction(above, below).as_integer_ratio())}"

    def _theta_table(self, model: str) -> list[list[str]]:
        return [
            [word, *(self._ratio(e.matches + e.added, e.total + e.added_to_total) for e in own)]
            for word, *own in zip(self.words, *self.estimates[model], strict=True)
        ]

    def text(self) -> str:
        sections = []
        for name in MODELS:
            accuracy = self._ratio(self.right(name), len(self.truth))
            table = aligned([["word", "theta pos", "theta neg"], *self._theta_table(name)])
            sections.append(f"{name} accuracy: {accuracy}\n{table}\n")
        return "\n".join(sections)

    def json(self) -> str:
        record: dict[str, Any] = {
            "vocabulary": self.words,
            "arithmetic": self.style.arithmetic,
            "prior_pos": str(self.priors[POS].value),
        }
        for name, estimates in self.estimates.items():
            record[name] = {
                f"theta_{label}": [str(value) for value in theta]
                for label, theta in zip(CLASSES, values(estimates), strict=True)
            }
            record[name] |= {
                "accuracy": str(Fraction(self.right(name), len(self.truth))),
                "right": self.right(name),
                "reviews": [
                    {"review": review.name, "class": CLASSES[decide(posterior)]}
                    | self.style.record(posterior, decide(posterior), exact=False)
                    for review, posterior in zip(self.reviews, self.posteriors[name], strict=True)
                ],
            }
        return json.dumps(record, indent=1) + "\n"

    def markdown(self) -> str:
        def table(model: str, *names: str) -> str:
            rows = [[markdown_text(word), *cells] for word, *cells in self._theta_table(model)]
            rows = [["word", *names], ["---"] * 3, *rows]
            return "\n".join(f"| {' | '.join(row)} |" for row in rows)

        ours, tested = self.right("multinomial"), len(self.truth)
        theirs = sklearn_right(self.training, self.labels, self.test, self.truth, len(self.words))
        comparison = "the same as" if ours == theirs else "different from"
        sections = {
            "Q5. Multinomial parameters": table("multinomial", "thetaPos", "thetaNeg"),
            "Q6. Multinomial accuracy": self._ratio(ours, tested),
            "Q7. scikit-learn's MultinomialNB": f"{self._ratio(theirs, tested)}, {comparison} Q6.",
            "Q11. Bernoulli parameters": table("bernoulli", "thetaPosTrue", "thetaNegTrue"),
            "Q12. Bernoulli accuracy": self._ratio(self.right("bernoulli"), tested),
        }
        return (
            f"# Answer key\n\n{len(self.labels)} training reviews, {tested} test reviews and "
            f"{len(self.words)} words. P(pos) = {self.priors[POS]}.\n"
        ) + "".join(f"\n## {title}\n\n{body}\n" for title, body in sections.items())

    def explain(self, review: str) -> str:
        """Work through a file, or a test review named as `pos/NAME` or `NAME`."""
        named = [r.path for r in self.reviews if review in (r.name, r.path.name)]
        if os.path.isfile(review):
            tokens = read_tokens(review)
        elif len(named) == 1:
            tokens = read_tokens(named[0])
        else:
            raise InputError(review, "expected a file, or one test review such as pos/NAME")
        document = self.words.document(tokens)
        return "\n".join(
            f"{name}\n{explain(name, self.words, own, self.priors, document, self.style.digits)}\n"
            for name, own in self.estimates.items()
        )


def explain(
    model: str,
    words: Sequence[str],
    estimates: Sequence[Sequence[Estimate]],
    priors: Sequence[Estimate],
    document: dict[int, int],
    digits: int | None = None,
) -> str:
    terms = [Term.of("prior", priors)]
    for position, (word, pos, neg) in enumerate(zip(words, *estimates, strict=True)):
        count = document.get(position, 0)
        if model == "bernoulli" and count:
            terms.append(Term.of(f"{word} present", [pos, neg]))
        elif model == "bernoulli":
            complements = [each._replace(matches=each.total - each.matches) for each in (pos, neg)]
            terms.append(Term.of(f"{word} absent", complements))
        elif count:
            terms.append(Term.of(f"{word} x {count}", [pos, neg], count))
    [posterior] = MODELS[model].posteriors([document], values(estimates), priors[POS].value)
    return worked(CLASSES, terms, posterior, decide(posterior), digits)

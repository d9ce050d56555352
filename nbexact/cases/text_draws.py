"""Draw a case's documents from a course's words."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, product

from nbexact.cases.case import Record
from nbexact.cases.chance import Dice
from nbexact.cases.recipes import TYPICAL_ROWS, Recipe, Trait, by_class, interleaved
from nbexact.cases.text_form import TextForm
from nbexact.errors import InputError

SAMPLED_WORDS = 30_000
COURSE_DOCUMENTS, COURSE_WORDS = 200, 8000
"""The most that a split of the course's own documents holds."""
COMMON_WORDS, MOST_LISTED = 300, 300
LONGEST = 9
"""The most words in a made-up document."""
_RESERVED = {"na", "n/a", "nan", "null", "none", "unk", "<unk>", "oov", "<oov>"}
"""Libraries and programs give these a meaning of their own."""


def _made_up_words() -> Iterator[str]:
    return ("q" + "".join(letters) for letters in product("bcdfghjkmpqrtvwxz", repeat=5))


class TextPool:
    def __init__(self, form: TextForm) -> None:
        self.classes, self.text = form.classes, form.settings["text"]
        self.documents = form.pooled
        self.by_class = by_class(self.documents, form.classes)
        self.length = max(sum(len(own.cells) for own in self.documents) / len(self.documents), 1)
        sample = self.documents[: 1 + int(SAMPLED_WORDS / self.length)]
        counts = Counter(chain.from_iterable(record.cells for record in sample))
        self._is_ascii = sum(map(str.isascii, counts)) > 0.5 * len(counts)
        self.words = [word for word, _ in counts.most_common() if self.is_safe(word)] or ["a", "b"]
        listed = self.text["vocabulary"]
        self.listed = [] if isinstance(listed, str) else list(filter(self.is_safe, listed))
        stops = self.text["stop_words"] or ()
        is_cased = self.text["lowercase"] or any(word.islower() for word in self.words)
        plain = [
            word
            for word in self.words
            if word.isalnum() and word not in stops and not (is_cased and word != word.lower())
        ]
        self.plain = self.listed or plain or self.words
        """The commonest come first."""
        is_top = isinstance(listed, str) and listed != "all"
        self.top = int(listed.removeprefix("top:")) if is_top else 0
        """The K of `top:K`."""
        self._form = form
        self.stops = sorted(filter(self.is_safe, stops))

    def is_safe(self, word: str) -> bool:
        """Whether every language and every reader of CSV files takes the word alike."""
        is_odd = '"' in word or word.lower() in _RESERVED or not word.isprintable()
        return not is_odd and (word.isascii() or not self._is_ascii)

    def word_counts(self, training: Sequence[Record]) -> Counter[str]:
        """Count the words that could be in the vocabulary, as the assignment makes them."""
        plain = frozendict(vocabulary="all", clip=False, kind="multinomial", unseen="skip")
        counts = Counter[str]()
        with suppress(InputError):
            for tally in self._form.learn(training, plain).counts.columns[0].tallies:
                counts.update(tally)
        return counts

    def allows(self, recipe: Recipe) -> bool:
        of_tables = (Trait.UNKNOWN_IN_TRAINING, Trait.UNKNOWN_IN_TEST, Trait.CONSTANT_COLUMN)
        return recipe.trait not in of_tables

    def typical(self) -> tuple[Sequence[Record], Sequence[Record]]:
        """Return training and test records that are like the course's own."""
        draw = self.draw(Recipe("", "", 0, 0, Trait.COURSE_ROWS), Dice("typical"), ())
        return draw.training, [draw.record() for _ in range(TYPICAL_ROWS)]

    def draw(self, recipe: Recipe, dice: Dice, order: Sequence[str]) -> TextDraw:
        return TextDraw(self, recipe, dice, order)

    def other_forms(self, words: Sequence[str], dice: Dice) -> list[str]:
        """Return words that a rule for tokens could change, if the file or the course has any."""
        text, known = self.text, set(self.words)
        forms = []
        if text["lowercase"] or any(word != word.lower() for word in self.words):
            forms += [words[0].title(), words[1 % len(words)].upper()]
        marked = [word for word in self.words[:COMMON_WORDS] if not word.isalnum()]
        if text["tokens"] == "words":
            forms.append(f"{words[0]}!")
        elif marked:
            forms.append(dice.pick(marked))
        with_plural = (word for word in self.plain[:COMMON_WORDS] if f"{word}s" in known)
        stem = words[-1] if text["stem"] else next(with_plural, "")
        if stem:
            forms += [stem, f"{stem}s"]
        forms += dice.some(self.stops, 2)
        return forms + list(chain.from_iterable(dice.some(list(text["aliases"].items()), 2)))


class TextDraw:
    def __init__(self, pool: TextPool, recipe: Recipe, dice: Dice, order: Sequence[str]) -> None:
        """In a tie, training meets the classes in that `order`."""
        self._pool, self._dice, self._trait = pool, dice, recipe.trait
        self._no_zeros = recipe.no_zeros
        # Enough documents for most words to pass a cut-off, and for some to stop just short of it.
        self._least = max(pool.text["min_count"], pool.text["min_documents"])
        scale = 1 + self._least // 4
        sizes = [size * scale for size in recipe.sizes(len(pool.classes))]
        is_plain = recipe.no_zeros or recipe.trait is Trait.TIE
        self._words = dice.some(pool.plain[:COMMON_WORDS], 5 if is_plain else 10)
        if not is_plain:
            self._words = list(dict.fromkeys(self._words + pool.other_forms(self._words, dice)))
        if recipe.trait is Trait.COURSE_ROWS:
            self.training = dice.shuffled(self._course_documents())
        elif recipe.trait is Trait.TIE:
            self.training = interleaved(self._documents(sizes[0]), order)
        else:
            pairs = zip(pool.classes, map(self._documents, sizes), strict=True)
            self.training = dice.shuffled(Record(c, row) for c, rows in pairs for row in rows)
        if recipe.trait is None and not is_plain and self._least > 1:
            self._add_words_at_the_cut_off()
        met = dict.fromkeys(chain.from_iterable(record.cells for record in self.training))
        self._choices = list(met)
        if recipe.trait is Trait.NEW_VALUES:
            new = [word for word in dice.some(pool.words, 20) if word not in met]
            self._choices += (new or ["zyzzyva"])[:4] * 2
        if pool.top:
            self._fill_the_top(is_plain)

    def _fill_the_top(self, is_plain: bool) -> None:
        """Have K words or more, as the course has, and no equal counts at the K-th place.

        A plain case adds each word to every class, which keeps its ties and leaves no zero.
        """
        pool, dice = self._pool, self._dice
        rows: dict[str, list[int]] = defaultdict(list)
        for row, record in enumerate(self.training):
            rows[(record.label or "") if is_plain else ""].append(row)

        def add(words: Sequence[str], times: int) -> None:
            added: dict[int, list[str]] = defaultdict(list)
            size = min(map(len, rows.values()))
            for word in words:
                for place in dice.some(range(size), times):
                    for own in rows.values():
                        added[own[place]].append(word)
            for row, extra in added.items():
                self.training[row] = self.training[row]._replace(
                    cells=(*self.training[row].cells, *extra)
                )

        counts = pool.word_counts(self.training)
        spare = (word for word in chain(pool.plain, _made_up_words()) if word not in counts)
        add(list(islice(spare, max(pool.top + 2 - len(counts), 0))), max(self._least, 2))
        for _ in range(3):  # Stems may merge the words that were added.
            ranked = pool.word_counts(self.training).most_common()
            if len(ranked) < pool.top:
                add(list(islice(spare, pool.top - len(ranked))), max(self._least, 2))
                continue
            last_count = ranked[pool.top - 1][1]
            is_tied = len(ranked) > pool.top and ranked[pool.top][1] == last_count
            if not is_tied:
                break
            add([word for word, count in ranked[: pool.top] if count == last_count], 1)

    def _course_documents(self) -> list[Record]:
        pool = self._pool
        wanted = min(COURSE_DOCUMENTS, COURSE_WORDS / pool.length, 0.8 * len(pool.documents))
        share = max(wanted, 4 * self._least) / len(pool.documents)
        return [
            self._safe(record)._replace(label=label)
            for label, own in pool.by_class.items()
            for record in self._dice.some(own, max(3, round(share * len(own))))
        ]

    def _safe(self, record: Record) -> Record:
        words = tuple(filter(self._pool.is_safe, record.cells))
        return Record(record.label, words or tuple(self._words))

    def _documents(self, count: int) -> list[tuple[str, ...]]:
        """Return one class's documents. It has favourites among the words."""
        dice, pool = self._dice, self._pool
        ranked = dice.shuffled(self._words)

        def word() -> str:
            return ranked[int(len(ranked) * dice.share() ** 2)]

        longest = 3 + dice.below(LONGEST - 2)
        documents = [[word() for _ in range(2 + dice.below(longest - 1))] for _ in range(count)]
        if self._no_zeros:  # Each word is in some documents, and is not in one.
            words = pool.listed[:MOST_LISTED] or self._words
            documents[:2] = words[::2], words[1::2] or words
            for document in documents[2 : 2 + self._least]:
                document += words
            if self._least > 1 or pool.listed:  # So that a bucket is not empty.
                documents[-1].append(dice.pick(pool.words))
        return list(map(tuple, documents))

    def _add_words_at_the_cut_off(self) -> None:
        """Add words that just reach it and just miss it, counted by token and by document."""
        dice, least = self._dice, self._least
        spare = [word for word in dice.some(self._pool.plain, 20) if word not in self._words]
        spreads = [(least, 1), (least - 1, 1), (least - 1, 2)]
        for word, (holders, times) in zip(spare, spreads, strict=False):
            for row in dice.some(range(len(self.training)), holders):
                record = self.training[row]
                self.training[row] = record._replace(cells=record.cells + (word,) * times)

    def record(self) -> Record:
        dice = self._dice
        if self._trait is Trait.COURSE_ROWS:
            return self._safe(dice.pick(self._pool.documents))
        length = 1 if self._trait is Trait.TIE else 2 + dice.below(LONGEST - 1)
        return Record(None, tuple(dice.pick(self._choices) for _ in range(length)))

    def changed(self, record: Record) -> Record:
        dice, words = self._dice, list(record.cells)
        if self._trait in (Trait.COURSE_ROWS, Trait.TIE):
            return self.record()
        if len(words) > 2 and dice.chance(0.6):
            del words[dice.below(len(words))]
        while len(words) < 2 * LONGEST and (len(words) == len(record.cells) or dice.chance(0.4)):
            words.append(dice.pick(self._choices))
        return record._replace(cells=tuple(words))

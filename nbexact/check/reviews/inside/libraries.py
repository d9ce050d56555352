"""Watch scikit-learn, seed numpy and keep NLTK offline, as soon as the program imports each."""

import sys
from typing import Any

from nbexact.check.reviews.inside import record
from nbexact.runner.inside import placeholders


def install() -> None:
    """Load no library that the program does not ask for."""
    real_import = placeholders.builtins.__import__
    hooks: Any = {"numpy": seed, "nltk": stay_offline, "sklearn.naive_bayes": watch_sklearn}
    depth: list[None] = []  # An item for each import under way, as Python 2 has no nonlocal.
    adjusted: list[Any] = []

    def adjust_new_libraries() -> None:
        for name in hooks:
            module = sys.modules.get(name)
            if module and module not in adjusted:
                adjusted.append(module)
                hooks[name](module)

    def import_module(*arguments: Any, **keywords: Any) -> Any:
        depth.append(None)
        try:
            return real_import(*arguments, **keywords)
        finally:
            depth.pop()
            if not depth:
                adjust_new_libraries()

    placeholders.builtins.__import__ = import_module


def seed(numpy: Any) -> None:
    numpy.random.seed(0)


def stay_offline(nltk: Any) -> None:
    nltk.download = lambda *_, **__: True


def watch_sklearn(module: Any) -> None:
    def watched(model: Any, name: str) -> Any:
        method = getattr(model, name)

        def call(self: Any, X: Any, *arguments: Any, **keywords: Any) -> Any:
            result = method(self, X, *arguments, **keywords)
            answer = self.classes_[result.argmax(1)] if "proba" in name else result
            rows = X.shape[0] if hasattr(X, "shape") else len(X)
            record.emit("sklearn", model.__name__, name, rows, None if "fit" in name else answer)
            return result

        return call

    record.emit("sklearn imported")
    for kind in ("MultinomialNB", "BernoulliNB", "GaussianNB"):
        model = getattr(module, kind, None)
        for name in ("fit", "partial_fit", "predict", "predict_log_proba", "score"):
            if hasattr(model, name):
                setattr(model, name, watched(model, name))

"""Runs beside `probe`: make the process like the computer that the program was written on.

Nothing here touches the program's arithmetic. Like `probe`, it also runs in Python 2.
"""

import ast
import io
import os
import re
import resource
import shutil
import sys
from typing import Any

builtins: Any = __import__("builtins" if sys.version_info[0] > 2 else "__builtin__")
leave = os._exit

DATA, FOLDER = os.path.abspath("run/data_sets"), os.path.abspath("run/program")
HARD_CODED = re.compile(
    r"""(?<=['"])(?:[^'"\n]{0,200}data_?sets?[^/\\'"\n]{0,40}(?=[/\\'"])"""
    r"""|(?:[/~.]|\w:)[^'"\n]{0,200}?(?=[/\\]+(?:training|test)_set))"""
)
BACKSLASHED = re.compile(r"""(?<=['"])(?:\\\\|\\?(?:\w+_sets?|pos|neg)|[*]|\.txt){1,9}(?=['"])""")
OLD_NUMPY = {"int": int, "float": float, "str": str, "object": object, "bool": bool}
RENAMED_NUMPY = {"mat": "asmatrix", "float_": "float64", "product": "prod", "Inf": "inf"}
MAX_FILE = 1 << 26

corpus: dict[str, Any] = {}
opened: list[str] = []
"""The reviews that the program has opened, in order."""
unbound: dict[str, str] = {}
"""The names that have no value because a library is missing, each with that error."""
emit: Any = None


def native(value: Any) -> Any:
    """Give Python 2 its own kind of string."""
    if isinstance(value, dict):
        return {native(key): native(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(native, value))
    return value if isinstance(value, (str, int, float, type(None))) else value.encode("utf-8")


def review_files() -> list[str]:
    return [DATA + "/" + name for name in sorted(corpus)]


def portable(source: str) -> str:
    """Rewrite the paths in a program that name the data on its author's own disk."""
    source = BACKSLASHED.sub(lambda found: re.sub(r"\\+", "/", found.group()), source)
    return HARD_CODED.sub("data_sets", source)


def review_name(value: Any) -> str | None:
    """Return such as "test_set/pos/1.txt" for a review's path or its open file, or else None."""
    path = str(value) if hasattr(value, "__fspath__") else getattr(value, "name", value)
    if isinstance(path, str) and len(path) < 1000 and "\0" not in path:
        name = "/".join(os.path.abspath(path).split("/")[-3:])
        return name if name in corpus else None
    return None


def reviews(arguments: list[Any], already_opened: int) -> list[str]:
    """Return up to two of the reviews that a call opened, or else was given."""
    return sorted(set(opened[already_opened:] or filter(None, map(review_name, arguments))))[:2]


def move_in(plan: Any, source: str, report: Any) -> None:
    """Give the program a fresh copy of its folder, with the data where programs look for it."""
    global emit
    emit = report
    corpus.update(plan["corpus"])
    shutil.rmtree("run", ignore_errors=True)
    for folder in set(map(os.path.dirname, review_files())) | {FOLDER}:
        os.makedirs(folder)
    for name, text in corpus.items():
        with open(DATA + "/" + name, "wb") as file:
            file.write(text if isinstance(text, bytes) else text.encode("utf-8"))
    home = os.path.dirname(plan["program"])
    links = {name: os.path.join(home, name) for name in os.listdir(home)}
    own_data = [name for name in links if os.path.isdir(links[name] + "/training_set")]
    links.update(dict.fromkeys(own_data, DATA), data_sets=DATA)
    links.update({name: DATA + "/" + name for name in ("training_set", "test_set")})
    for name, target in links.items():
        # A file that the program names, it may also overwrite.
        copied = target == plan["program"] or (os.path.isfile(target) and name in source)
        (shutil.copyfile if copied else os.symlink)(target, os.path.join(FOLDER, name))
    sys.path[0], sys.dont_write_bytecode = FOLDER, True
    os.environ.update(MPLBACKEND="agg", OMP_NUM_THREADS="1")
    if not 0 <= resource.getrlimit(resource.RLIMIT_FSIZE)[0] < MAX_FILE:
        resource.setrlimit(resource.RLIMIT_FSIZE, (MAX_FILE, MAX_FILE))
    process = os.getpid()
    vars(os)["_exit"] = lambda status: (sys.exit if os.getpid() == process else leave)(status)
    for module in (builtins, io):
        vars(module)["open"] = forgiving(module.open, plan["words"], source)
    builtins.__import__ = watching(builtins.__import__)
    sort_listings(plan["reverse"])


def forgiving(real_open: Any, words: list[str], source: str) -> Any:
    """Note each review that is opened, and supply a file that the program's author had."""

    def open_file(file: Any, mode: str = "r", *arguments: Any, **keywords: Any) -> Any:
        mode = mode.replace("U", "") or "r"
        if "r" in mode and isinstance(file, str) and not os.path.exists(file):
            beside = os.path.join(FOLDER, re.split(r"[/\\]", file)[-1])
            named = re.search(r"(\w+_set)/+(pos|neg)/+(cv\d+_\d+\.txt)$", file)
            if named and named.group(3) in source:  # One of the course's own, as a spot check.
                folder = "/".join(named.groups()[:2])
                file = next((path for path in review_files() if folder in path), file)
            elif os.path.isfile(beside):
                file = beside
            elif re.search(r"(?i)(dictionary|vocab)[^/]*\.txt$", beside):
                emit("lent", os.path.basename(beside))
                file = FOLDER + "/../dictionary"
                with io.FileIO(file, "w") as stream:
                    stream.write("".join(word + "\n" for word in words).encode("utf-8"))
        stream = real_open(file, mode, *arguments, **keywords)
        opened.extend(filter(None, [review_name(file)]))
        return stream

    return open_file


def sort_listings(reverse: bool) -> None:
    """List folders in one order on every disk. Programs rely on neg before pos, or the reverse."""
    listdir, scandir = os.listdir, getattr(os, "scandir", None)

    def ordered(entries: list[Any]) -> list[Any]:
        names = [getattr(entry, "name", entry) for entry in entries]
        if sorted(names) in (["neg", "pos"], ["test_set", "training_set"]):
            emit("listed")
        pairs = sorted(zip(names, entries), reverse=reverse)  # noqa: B905
        return [entry for _, entry in pairs]

    class Scan(list):  # type: ignore[type-arg]
        def __next__(self) -> Any:
            if not self:
                raise StopIteration
            return self.pop(0)

        def __enter__(self) -> Any:
            return self

        def close(self, *_: Any) -> None:
            pass

        __exit__ = close

    vars(os)["listdir"] = lambda *path: ordered(listdir(*path))
    if scandir:
        vars(os)["scandir"] = lambda *path: Scan(ordered(list(scandir(*path))))


def watching(real_import: Any) -> Any:
    """Adjust each library as soon as the program has it, but load none that it does not ask for."""
    waiting: Any = {"numpy": mend_numpy, "nltk": mend_nltk, "sklearn.naive_bayes": watch_sklearn}
    depth: list[None] = []

    def import_module(*arguments: Any, **keywords: Any) -> Any:
        depth.append(None)
        try:
            return real_import(*arguments, **keywords)
        finally:
            depth.pop()
            for name in [] if depth else [name for name in waiting if sys.modules.get(name)]:
                waiting.pop(name, id)(sys.modules[name])

    return import_module


def mend_numpy(numpy: Any) -> None:
    numpy.random.seed(0)
    for name, value in OLD_NUMPY.items():
        vars(numpy).setdefault(name, value)
    for name, successor in RENAMED_NUMPY.items():
        vars(numpy).setdefault(name, getattr(numpy, successor))


def mend_nltk(nltk: Any) -> None:
    """Do without the usual downloads. The generated reviews have no full stop and no stop word."""

    def lend(owner: Any, name: str, real: Any, substitute: Any, data: str) -> None:
        ways = [real]

        def call(*arguments: Any, **keywords: Any) -> Any:
            try:
                return ways[0](*arguments, **keywords)
            except LookupError:
                emit("missing", "the lack of NLTK's " + data, [])
                ways[0] = substitute
                return substitute(*arguments, **keywords)

        setattr(owner, name, call)

    nltk.download = lambda *_, **__: True
    if "nltk.corpus" in sys.modules:
        tokenize, stop = sys.modules["nltk.tokenize"], sys.modules["nltk.corpus"].stopwords
        lend(tokenize, "sent_tokenize", tokenize.sent_tokenize, lambda text, *_: [text], "punkt")
        # Any other method loads the list, and that puts the real `words` in place of ours.
        lend(
            stop, "words", lambda *a: stop.fileids() and stop.words(*a), lambda *_: [], "stopwords"
        )


def watch_sklearn(module: Any) -> None:
    def watched(model: Any, name: str) -> Any:
        method = getattr(model, name)

        def call(self: Any, X: Any, *arguments: Any, **keywords: Any) -> Any:
            X = X.A if type(X).__name__ == "matrix" else X  # Once accepted.
            result = method(self, X, *arguments, **keywords)
            labels = self.classes_[result.argmax(1)] if "proba" in name else result
            rows = X.shape[0] if hasattr(X, "shape") else len(X)
            emit("sklearn", model.__name__, rows, None if name == "fit" else labels)
            return result

        return call

    for kind in ("MultinomialNB", "BernoulliNB", "GaussianNB"):
        model = getattr(module, kind, None)
        for name in {"fit", "predict", "predict_log_proba"} & set(dir(model)):
            setattr(model, name, watched(model, name))


def excuse(statement: ast.stmt, error: BaseException, message: str) -> bool:
    """Pass over a simple statement that needs a missing library. It may never be of any use."""
    name = re.match(r"NameError: (?:global )?name '(\w+)'", message)
    missing = isinstance(error, ImportError) or type(error) is LookupError
    cause = message if missing else unbound.get(name.group(1) if name else "")
    called = getattr(getattr(statement, "value", None), "func", None)
    simple = isinstance(statement, (ast.Import, ast.ImportFrom, ast.Assign))
    simple |= isinstance(called, ast.Attribute)  # Such as matplotlib.use(), but not main().
    if not (simple and cause):
        return False
    nodes = list(ast.walk(statement))
    bound = [n.asname or n.name.split(".")[0] for n in nodes if isinstance(n, ast.alias)]
    bound += [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    unbound.update(dict.fromkeys(bound, cause))
    emit("missing", cause, bound)
    return True

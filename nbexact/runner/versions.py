"""Signs that code was written for another version of Python. None of them ever costs points."""

import re

PYTHON_2_SYNTAX = re.compile(
    r"""(^|[:;]\s*)(print|exec)(\s*["'>]|\s+[\w\[{-])|^(except\s+[\w.]+|raise\s+\w+)\s*,"""
    r"""|lambda\s*\(|<>|`.+`|\b\d+L\b|\b0\d+\b(?!\.)|\bur["']|^def \w+\((.*, *)?\(\w+,"""
)
NEWER_SYNTAX = re.compile(
    r"""^type\s+\w+(\[.*\])?\s*=|^(def|class)\s+\w+\[|\bf(["']).*\{[^}]*(\3.*\3|\\)[^}]*\}"""
)
"""Both are tried only on the line that the interpreter refused."""
PYTHON_2_NAMES = {"xrange", "raw_input", "unicode", "basestring", "unichr", "StandardError"}
PYTHON_2_FUNCTIONS = {"file", "long", "reduce", "cmp", "reload", "execfile", "apply"}
"""These are also usual names for variables, so they count only where they are called."""
PYTHON_2_ATTRIBUTES = re.compile(
    r"\S+\.(has_key|iter(items|keys|values)|view(items|keys|values)|next|xreadlines)"
    r"|builtins:(str\.decode|(dict_\w+|map|filter|zip|range)\.\w+)"
    r"|sys\.(maxint|setdefaultencoding)|string\.(letters|lower\w*|upper\w*|split|join|replace"
    r"|strip|maketrans|translate|ato[if])|itertools\.i(zip\w*|map|filter)"
)
LAZY_TYPES = {"dict_keys", "dict_values", "dict_items", "map", "filter", "zip"}
PYTHON_2_HABITS = re.compile(
    r"\.(keys|values|items)\(\)\s*[\[+]|\b(map|filter|zip)\(.*\)\s*[\[+]|len\((map|filter|zip)\("
    r"|(range\(|zeros\(|\[)[^\]]*[^/]/[^/]|\.translate\(.*,|\bcmp\s*="
)
"""With LAZY_TYPES, what explains a TypeError: lists that became views, and whole division."""
REMOVED_MODULES = frozenset(
    """imp distutils cgi cgitb formatter parser symbol pipes asyncore asynchat chunk crypt imghdr
    lib2to3 telnetlib uu sre_compile sre_constants sre_parse""".split()  # noqa: SIM905
)
REMOVED = re.compile(
    r"time\.clock|collections\.[A-Z]\w+(able|ping|Set|uence|ator)|collections\.(Set|Sized|Container)"
    r"|fractions\.gcd|inspect\.getargspec|os\.errno|base64\.(en|de)codestring|locale\.format"
    r"|cgi\.escape|platform\.(dist|linux_distribution)"
    rf"|({'|'.join(sorted(REMOVED_MODULES))})\b.*"
)
ADDED = re.compile(
    r"itertools\.batched|math\.(sumprod|fma)|copy\.replace|statistics\.kde\w*|random\.binomialvariate"
    r"|typing\.(override|TypeAliasType|ReadOnly|TypeIs)|csv\.QUOTE_(STRINGS|NOTNULL)"
)
"""What students use of the standard library, and only some versions of Python 3 have."""

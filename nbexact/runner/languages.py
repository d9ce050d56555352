"""The languages that the votes handout allows, one row each."""

import os
import shutil
from functools import cache
from typing import NamedTuple

from nbexact.errors import NbexactError
from nbexact.runner.view import describe_python


class Language(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    main: str
    """A pattern that tells a main file from a helper."""
    run: str
    hello: str
    """A right program that prints "ok". If it fails here, the machine is at fault."""
    missing: str
    """A pattern for the complaint about an absent library. Its group is the name."""
    stand_in: tuple[str, str] | None
    """The path and text of an empty library, which satisfies an import that is never used."""
    too_new: str = r"(?!)"
    """A pattern for a complaint that another version of the tools might not make."""
    builds: tuple[str, ...] = ()
    """Commands to try in turn."""
    overhead: int = 0
    """The megabytes that the runtime needs beyond the program's own."""


JVM = "-XX:+UseSerialGC -XX:-UsePerfData -XX:TieredStopAtLevel=1"
NATIVE = "-w -pthread {includes} -o {build}/program {sources} -lm"
NATIVE_MAIN = r"\bmain\s*\([^)]{0,200}\)\s*[^;\s]"
NATIVE_MISSING = r"fatal error: (\S+): No such file"
NATIVE_HELLO = '#include <stdio.h>\nint main(void) { puts("ok"); return 0; }'

JAVA = Language(
    name="Java",
    suffixes=(".java",),
    main=r"\bvoid\s+main\s*\(",
    builds=(
        f"javac {JVM.replace('-XX', '-J-XX')} -encoding UTF-8 -proc:none -nowarn "
        "-cp {classpath} -d {build} {sources}",
    ),
    run=f"java {JVM} -Xmx{{megabytes}}M -Djava.io.tmpdir={{build}} -cp {{classpath}} {{entry}}",
    hello='class Hello { public static void main(String[] a) { System.out.println("ok"); } }',
    missing=r"\.java:\d+: error: .*\n\s*import\s+(?:static\s+)?(?!static\b|java\.)(\w[\w.]*\w)",
    stand_in=None,
    too_new=r"preview feature|not supported in -source|symbol: +method (getFirst|getLast|reversed)",
    overhead=384,
)
PYTHON = Language(
    name="Python",
    suffixes=(".py",),
    main=r"\bargv\b|argparse|__main__|^[\w.]+\(",
    run="{python} {main}",
    hello="print('ok')",
    missing=r"^(?:ModuleNotFound|Import)Error: No module named '?([\w.]+)",
    stand_in=(
        "{path}/__init__.py",
        "def __getattr__(name):\n"
        "    if name.startswith('__'):\n"
        "        raise AttributeError(name)\n"
        "    return type('NotInstalled', (), {})()\n",
    ),
    too_new=r"^ImportError|^SyntaxError: f-string(: unmatched| expression part|: expecting)",
)
JAVASCRIPT = Language(
    name="JavaScript",
    suffixes=(".js", ".mjs", ".cjs"),
    main=r"\bargv\b",
    run="node {main}",
    hello="console.log('ok')",
    missing=r"Cannot find (?:module|package) '([^']+)'",
    stand_in=("{name}/index.js", ""),
)
LANGUAGES = (
    JAVA,
    PYTHON,
    JAVASCRIPT,
    Language(
        name="Ruby",
        suffixes=(".rb",),
        main=r"\bARG[VF]\b|\$\*|__FILE__ *==|== *__FILE__",
        run="ruby {main}",
        hello="puts 'ok'",
        missing=r"cannot load such file -- (?!mathn)(\S+)",  # Merely loading mathn changes 1/2.
        stand_in=("{name}.rb", ""),
        too_new=r"-- mathn|undefined method .exists\?|uninitialized constant (\w+::)*Fixnum",
    ),
    Language(
        name="C",
        suffixes=(".c",),
        main=NATIVE_MAIN,
        builds=(f"gcc -fcommon {NATIVE}", f"gcc -fcommon -std=gnu89 {NATIVE}"),
        run="{build}/program",
        hello=NATIVE_HELLO,
        missing=NATIVE_MISSING,
        stand_in=("{name}", ""),
        too_new=r"undefined reference to .(\w+_s|strlcpy|strlcat).$",
    ),
    Language(
        name="C++",
        suffixes=(".cpp", ".cc", ".cxx", ".c++"),
        main=NATIVE_MAIN,
        builds=tuple(f"g++ -std=gnu++{year} {NATIVE}" for year in ("17", "11", "2a")),
        run="{build}/program",
        hello=NATIVE_HELLO,
        missing=NATIVE_MISSING,
        stand_in=("{name}", ""),
    ),
)
BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}
HEADERS = (".h", ".hpp", ".hh")
TOOLS = ("java", "javac", "node", "ruby", "gcc", "g++")
LIBRARY_PATHS = ("PYTHONPATH", "RUBYLIB", "NODE_PATH", "CPATH")


@cache
def python2() -> str | None:
    """Return the path of a Python 2 that runs, if there is one on the PATH."""
    for folder in os.get_exec_path():
        for name in ("python2", "python2.7"):
            try:
                if command := shutil.which(name, path=folder):
                    return describe_python(command).executable
            except (NbexactError, OSError):
                continue  # A version manager's shim, with that version switched off.
    return None

"""The languages in which a program may be written, one row each."""

from typing import NamedTuple


class Language(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    main: str
    """A pattern that tells a main file from a helper."""
    run: str
    hello: str
    """A right program that prints "ok". If it fails here, the machine is at fault."""
    missing: str = r"(?!)"
    """A pattern for the complaint about an absent library. Its group is the name."""
    stand_in: str = ""
    """The path of an empty library, which satisfies an import that is never used."""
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
    overhead=384,
)
PYTHON = Language(
    name="Python",
    suffixes=(".py",),
    main=r"\bargv\b|argparse|__main__|^[\w.]+\(",
    run="{python} {main}",
    hello="print('ok')",
)
JAVASCRIPT = Language(
    name="JavaScript",
    suffixes=(".js", ".mjs", ".cjs"),
    main=r"\bargv\b",
    run="node {main}",
    hello="console.log('ok')",
    missing=r"Cannot find (?:module|package) '([^']+)'",
    stand_in="{name}/index.js",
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
        stand_in="{name}.rb",
    ),
    Language(
        name="C",
        suffixes=(".c",),
        main=NATIVE_MAIN,
        builds=(f"gcc -fcommon {NATIVE}", f"gcc -fcommon -std=gnu89 {NATIVE}"),
        run="{build}/program",
        hello=NATIVE_HELLO,
        missing=NATIVE_MISSING,
        stand_in="{name}",
    ),
    Language(
        name="C++",
        suffixes=(".cpp", ".cc", ".cxx", ".c++"),
        main=NATIVE_MAIN,
        builds=tuple(f"g++ -std=gnu++{year} {NATIVE}" for year in ("17", "11", "2a")),
        run="{build}/program",
        hello=NATIVE_HELLO,
        missing=NATIVE_MISSING,
        stand_in="{name}",
    ),
)
BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}
HEADERS = (".h", ".hpp", ".hh")
TOOLS = ("java", "javac", "node", "ruby", "gcc", "g++")
LIBRARY_PATHS = ("RUBYLIB", "NODE_PATH", "CPATH")

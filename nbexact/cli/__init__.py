"""The `nbexact` command. Modules here hold arguments and printing only."""

import gc
import io
import signal
import sys
from importlib import import_module
from typing import Any

import click

from nbexact import __version__
from nbexact.errors import NbexactError
from nbexact.process import finish


class LazyGroup(click.Group):
    """Imports a command's module only when that command is asked for."""

    def __init__(self, *arguments: Any, modules: dict[str, str], **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.modules = modules

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = self.modules.get(cmd_name)
        return import_module(f"nbexact.cli.{module}").command if module else None


ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
COMMANDS = [
    "demo",
    "new",
    "key",
    "votes",
    "reviews",
    "table",
    "golden",
    "check",
    "grade",
    "regrade",
    "rubric",
    "bundle",
    "kit",
]


@click.group(
    cls=LazyGroup,
    modules={name: name for name in COMMANDS},
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Example: nbexact votes training.data test.data --format fraction",
)
@click.version_option(__version__)
def command() -> None:
    """Exact naive Bayes: expected outputs, cross-checks of float programs, and grading."""


def _run() -> int | None:
    try:
        with command.make_context("nbexact", sys.argv[1:]) as root:
            status = command.invoke(root)
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        hint = f" See `{context.command_path} --help`." if context else ""
        raise NbexactError(" ".join(error.format_message().split()) + hint) from None
    return status if isinstance(status, int) else None


def _end(*_: object) -> None:
    """Clean up as after Ctrl-C, and let no second signal cut that short."""
    for number in ENDINGS:
        signal.signal(number, lambda *_: None)
    raise KeyboardInterrupt


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    for number in ENDINGS:
        if signal.getsignal(number) != signal.SIG_IGN:  # As it is under nohup.
            signal.signal(number, _end)
    gc.set_threshold(20_000)  # Exact arithmetic makes many small objects, and few cycles.
    finish(_run)

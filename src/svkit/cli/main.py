"""The entry point: finds the command, and turns every expected failure into one message."""

import atexit
import gc
import os
import signal
import sys
from importlib import import_module
from typing import NoReturn

import click

from svkit import __version__
from svkit.engine import catalogue
from svkit.errors import UserError, suggestion

ERROR = 2  # 1 is left for a plain "no", as from `svk verify`

HELP = """Speaker-verification experiments, one small stage at a time.

Inputs come first and the output last. `svk STAGE --help` gives a stage's settings and an example.
"""
COMPLETION = """\b
Shell completion (or zsh_source, fish_source):
  eval "$(_SVK_COMPLETE=bash_source svk)"
"""


class Commands(click.Group):
    """The stages of some packages, each imported only when it is asked for."""

    def __init__(self, name: str, packages: list[str], help: str | None, epilog: str | None = None) -> None:
        super().__init__(name, help=help, epilog=epilog, context_settings={"help_option_names": ["-h", "--help"]})
        self.packages = packages
        self.modules = {key: module for package in packages for key, module in catalogue.commands(package).items()}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        from svkit.cli.command import StageCommand

        if cmd_name not in self.modules:
            if ctx.resilient_parsing:
                return None
            ctx.fail(f"No such command '{cmd_name}'. {suggestion(cmd_name, self.modules)}")
        module = import_module(self.modules[cmd_name])
        if catalogue.is_group(module.__name__):
            return Commands(cmd_name, [module.__name__], module.__doc__)
        return StageCommand(cmd_name, module.run)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.modules))
        for package in self.packages:
            title = catalogue.summary(package).rstrip(".") if len(self.packages) > 1 else "Commands"
            with formatter.section(title):
                commands = catalogue.commands(package).items()
                formatter.write_dl([(name.ljust(width), catalogue.summary(module)) for name, module in commands])


def root_command() -> click.Command:
    return click.version_option(__version__, prog_name="svk")(Commands("svk", catalogue.topics(), HELP, COMPLETION))


def main() -> NoReturn:
    if sys.getfilesystemencoding() != "utf-8":  # lists are UTF-8, and so are the file names in them
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # Our own threads do the work. With one thread each, BLAS also sums in the same order on every run.
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[variable] = "1"
    # Importing and unloading numba makes millions of objects and little garbage; searching them costs 0.2 s.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))  # so that temporary files go
    try:
        sys.exit(root_command().main(prog_name="svk", standalone_mode=False, max_content_width=110))
    except click.ClickException as error:
        error.show()
        sys.exit(ERROR)
    except click.Abort:
        _fail("interrupted; finished outputs are kept.", 128 + signal.SIGINT)
    except UserError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
    except MemoryError:
        _fail("out of memory. Use fewer --threads, a smaller model or less data.")
    except Exception:  # a fault of ours must not look like the status 1 of a rejection
        sys.excepthook(*sys.exc_info())
        sys.exit(ERROR)


def _fail(message: str, status: int = ERROR) -> NoReturn:
    click.echo(f"svk: error: {message}", err=True)
    sys.exit(status)

"""The entry point: finds the command, and turns every expected failure into one message."""

import os
import signal
import sys
import threading
from contextlib import suppress
from typing import NoReturn

import click

from svkit.cli.tuning import tune_process
from svkit.engine.recipe import end_with_recipe
from svkit.errors import UserError

ERROR = 2  # 1 is left for a plain "no", as from `svk verify`


class Terminated(BaseException):
    """`kill`, as an exception, so that temporary files go."""


def main() -> NoReturn:
    if sys.getfilesystemencoding() != "utf-8":  # lists are UTF-8, and so are the file names in them
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    tune_process()
    signal.signal(signal.SIGTERM, _terminate)
    sys.unraisablehook = _repeat_lost_signal
    try:
        end_with_recipe()
        from svkit.cli.group import root_command  # only now, since it loads BLAS

        sys.exit(root_command().main(prog_name="svk", standalone_mode=False, max_content_width=110))
    except click.ClickException as error:
        error.show()
        sys.exit(ERROR)
    except (click.Abort, KeyboardInterrupt):
        click.echo("svk: error: interrupted; finished outputs are kept.", err=True)
        _leave(signal.SIGINT)
    except Terminated:
        _leave(signal.SIGTERM)
    except UserError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
    except MemoryError:
        _fail("out of memory. Use fewer --threads, a smaller model or less data.")
    except Exception:  # a fault of ours must not look like the status 1 of a rejection
        sys.excepthook(*sys.exc_info())
        sys.exit(ERROR)


def _terminate(*_: object) -> NoReturn:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a second one must not cut the tidying short
    raise Terminated


def _repeat_lost_signal(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops an exception that is raised in a finaliser, and h5py runs many of those."""
    if cause := {KeyboardInterrupt: signal.SIGINT, Terminated: signal.SIGTERM}.get(lost.exc_type):
        signal.signal(signal.SIGTERM, _terminate)
        threading.Timer(0.01, os.kill, [os.getpid(), cause]).start()
    else:
        sys.__unraisablehook__(lost)


def _leave(cause: signal.Signals) -> NoReturn:
    """Without waiting for the threads that are still in a long task."""
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(128 + cause)


def _fail(message: str) -> NoReturn:
    click.echo(f"svk: error: {message}", err=True)
    sys.exit(ERROR)

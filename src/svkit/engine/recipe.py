"""What a command knows of the recipe that runs it. recipes/steps/common.sh says so in the environment."""

import os
import signal
import threading
import time
from pathlib import Path

PREFIX = "SVK_RECIPE_"
# A line of the recipe gets those of these options that its stage has, unless it gives them itself.
OPTIONS = ("exp", "stage", "stop_stage", "threads", "reuse", "cluster", "allow_pipes", "audio_root", "strict")
WATCH_SECONDS = 0.2


def variable_of(option: str) -> str | None:
    return PREFIX + option.upper() if option in OPTIONS else None


def recipe_folder() -> Path | None:
    """The experiment, if this command is a line of its recipe."""
    folder = os.environ.get(f"{PREFIX}EXP")
    return Path(folder) if folder else None


def recipe_process() -> int:
    """The shell of a recipe or of commands.sh, or 0. A recipe holds the folder's lock until its last command."""
    return int(os.environ.get(f"{PREFIX}PID", 0))


def end_with_recipe() -> None:
    """A shell that is killed outright cannot stop its commands, so each of them watches it."""
    parent, main = os.getppid(), threading.get_ident()

    def watch() -> None:
        while os.getppid() == parent and is_running(recipe_process()):
            time.sleep(WATCH_SECONDS)
        signal.pthread_kill(main, signal.SIGTERM)

    if recipe_process():
        threading.Thread(target=watch, daemon=True).start()


def is_running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return False
    except PermissionError:  # another user's
        pass
    return True

"""The tree of commands. A stage is imported only when it is asked for."""

from collections.abc import Mapping
from importlib import import_module

import click

from svkit import __version__
from svkit.cli.command import StageCommand, plugin_option
from svkit.engine import catalogue
from svkit.engine.stage import ADDED_STAGES, Stage
from svkit.errors import suggestion

HELP = """Speaker-verification experiments, one small stage at a time.

Inputs come first and the output last. `svk STAGE --help` gives a stage's settings and an example.
"""
COMPLETION = """\b
Shell completion (or zsh_source, fish_source):
  eval "$(_SVK_COMPLETE=bash_source svk)"
"""


class Commands(click.Group):
    """The stages of some packages."""

    def __init__(self, name: str, packages: list[str], help: str | None, epilog: str | None = None) -> None:
        super().__init__(name, help=help, epilog=epilog, context_settings={"help_option_names": ["-h", "--help"]})
        self.packages = packages
        self.modules = {key: module for package in packages for key, module in catalogue.commands(package).items()}

    @property
    def added(self) -> Mapping[str, Stage]:
        """The plugins' stages, which are commands of `svk` itself."""
        return ADDED_STAGES if self.name == "svk" else {}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.modules, *self.added]

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """`svk STAGE --exp DIR`, with no arguments of the stage's own, is `svk run --only STAGE --exp DIR`."""
        name, command, rest = super().resolve_command(ctx, args)
        in_graph = isinstance(command, StageCommand) and command.stage.output and self.name == "svk"
        if in_graph and any(word.partition("=")[0] == "--exp" for word in rest) and rest[0].startswith("-"):
            return super().resolve_command(ctx, ["run", "--only", str(name), *rest])
        return name, command, rest

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.modules:
            if cmd_name in self.added:
                return StageCommand(cmd_name, self.added[cmd_name])
            if ctx.resilient_parsing:
                return None
            ctx.fail(f"No such command '{cmd_name}'. {suggestion(cmd_name, self.list_commands(ctx))}")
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
        if self.added:
            with formatter.section("Plugins"):
                formatter.write_dl([(name.ljust(width), s.help.partition("\n")[0]) for name, s in self.added.items()])


def root_command() -> click.Command:
    command = Commands("svk", catalogue.topics(), HELP, COMPLETION)
    command.params.append(plugin_option())
    return click.version_option(__version__, prog_name="svk")(command)

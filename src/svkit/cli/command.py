"""Turn a stage's arguments and settings into a click command with its help."""

import math
import shlex
from itertools import accumulate, pairwise
from operator import or_
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from svkit.engine import arguments
from svkit.engine.command import Line
from svkit.engine.job import Job
from svkit.engine.recipe import recipe_folder, variable_of
from svkit.engine.settings import Setting, definitions
from svkit.engine.stage import Stage, command_name
from svkit.errors import UserError
from svkit.registry import use_plugin

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
JOB_OPTIONS = ("config", "system", "threads", "cluster", "force", "reuse")


class StageCommand(click.Command):
    def __init__(self, name: str, stage: Stage) -> None:
        self.stage = stage
        self.settings = {key: _setting_option(key, item) for key, item in definitions(stage.settings).items()}
        self.job_options = _job_options(stage)
        optional = accumulate((argument.optional for argument in stage.arguments), or_)
        params = [
            *(_parameter(a, not after) for a, after in zip(stage.arguments, optional, strict=True)),
            *self.settings.values(),
            *self.job_options,
            plugin_option(),
        ]
        for param in params:
            param.envvar = variable_of(str(param.name)) if isinstance(param, click.Option) else None
        text, _, self.example = stage.help.partition("\nExample:\n")
        super().__init__(name, params=params, help=text)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """`--root A B`, as a glob gives it, is `--root A --root B` once the arguments are complete."""
        positional = [argument for argument in self.stage.arguments if not argument.option]
        lists = {_flag(argument) for argument in self.stage.arguments if argument.option and argument.many}
        complete = math.inf if any(argument.many for argument in positional) else len(positional)
        spread: list[str] = []
        given, flag = 0, ""
        for word in args:
            if word.startswith("-"):
                flag = word
            elif not flag:
                given += 1
            elif flag in lists and spread[-1] != flag and given >= complete:
                spread.append(flag)
            spread.append(word)
        return super().parse_args(ctx, spread)

    def invoke(self, ctx: click.Context) -> None:
        line, takes_exp = self.line(ctx), any(argument.name == "exp" for argument in self.stage.arguments)
        if not takes_exp and (exp := ctx.params.get("exp") or recipe_folder()):
            from svkit.experiment.lines import run_in_experiment

            run_in_experiment(exp, [line])
        else:
            line.command().execute(line.job)
        ctx.exit(line.job.status)

    def line(self, ctx: click.Context) -> Line:
        """What was typed."""
        given = ctx.params
        _fill_required_first(ctx, [argument for argument in self.stage.arguments if not argument.option])
        for argument in self.stage.arguments:
            if isinstance(argument, arguments.ReadsLines) and given[argument.name]:
                given[argument.name] = _read_lines(ctx, given[argument.name])
        own = {option.name: given[str(option.name)] for option in self.job_options}
        job = Job(self.stage.name, **{key: own[key] for key in JOB_OPTIONS if own.get(key) is not None})
        typed = ParameterSource.COMMANDLINE
        flags = {
            k: given[str(o.name)] for k, o in self.settings.items() if ctx.get_parameter_source(str(o.name)) is typed
        }
        return Line(self.stage, job, flags, given)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = {param: record for param in self.get_params(ctx) if (record := param.get_help_record(ctx))}
        settings = self.settings.values()
        sections = {
            "Arguments": [(a.usage or a.name.upper(), a.help) for a in self.stage.arguments if not a.option],
            f"Settings (also keys of the config section '{self.stage.name}')": [records[s] for s in settings],
            "Options": [r for p, r in records.items() if isinstance(p, click.Option) and p not in settings],
        }
        for title, rows in sections.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if self.example:
            formatter.write(f"\nExample:\n{self.example}")


class SettingType(click.ParamType):
    """Flags are parsed by the same function as YAML values."""

    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.name = {int: "n", float: "x"}.get(type(setting.default), "text")

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self.setting.parse(str(value))
        except ValueError as error:
            self.fail(str(error), param, ctx)


def _read_lines(ctx: click.Context, name: str) -> list[Line]:
    """A file of `svk` commands, which are parsed as if each had been typed."""
    lines = []
    with click.open_file(name, encoding="utf-8-sig", errors="surrogateescape") as file:
        for number, text in enumerate(file, 1):
            try:
                if words := shlex.split(text, comments=True):
                    lines.append(_parsed_line(ctx.find_root(), words))
            except ValueError as error:
                raise UserError(f"{name}:{number}: {error}.") from None
    return lines


def _parsed_line(ctx: click.Context, words: list[str]) -> Line:
    command, (name, *rest) = ctx.command, words
    if name != "svk" or not rest:
        raise ValueError("expected `svk` and a stage")
    while isinstance(command, click.Group) and rest:
        name, *rest = rest
        command = command.get_command(ctx, name) or command
    if not isinstance(command, StageCommand):
        raise ValueError(f"`{' '.join(words)}` needs a subcommand")
    return command.line(command.make_context(name, rest, parent=ctx))


def plugin_option() -> click.Option:
    def use(ctx: click.Context, option: click.Parameter, files: tuple[Path, ...]) -> None:
        for file in files:
            use_plugin(file)

    text = "Run this Python file first, for the stages, scorers, vectors or links that it adds; repeatable."
    return click.Option(
        ["--plugin"], type=FILE, multiple=True, is_eager=True, expose_value=False, callback=use, help=text
    )


def _fill_required_first(ctx: click.Context, positional: list[arguments.Argument]) -> None:
    """click fills from the left, so with `[A] B`, a single word has gone to A."""
    for first, second in pairwise(positional):
        if first.optional and not second.optional and ctx.params[second.name] is None:
            if ctx.params[first.name] is None:
                ctx.fail(f"Missing argument '{second.name.upper()}'.")
            ctx.params[first.name], ctx.params[second.name] = None, ctx.params[first.name]


def _setting_option(key: str, setting: Setting) -> click.Option:
    shared: dict[str, Any] = {
        "default": setting.default,
        "help": setting.help,
        "show_default": setting.default != "",
    }
    if isinstance(setting.default, bool):
        return click.Option([f"--{key}/--no-{key}"], **shared)
    kind = click.Choice(setting.choices, case_sensitive=False) if setting.choices else SettingType(setting)
    return click.Option([f"--{key}"], type=kind, **shared)


def _parameter(argument: arguments.Argument, required: bool) -> click.Parameter:
    kind = click.Path(readable=False) if isinstance(argument, arguments.Location) else click.STRING
    if not argument.option:
        return click.Argument(
            [argument.name],
            type=kind,
            nargs=-1 if argument.many else 1,
            required=required,
            metavar=argument.usage or None,
        )
    names = [_flag(argument), argument.name]
    if isinstance(argument, arguments.Switch):
        return click.Option(names, is_flag=True, help=argument.help)
    return click.Option(names, type=kind, multiple=argument.many, required=argument.required, help=argument.help)


def _flag(argument: arguments.Argument) -> str:
    return f"--{command_name(argument.name)}"


def _job_options(stage: Stage) -> list[click.Option]:
    options = [
        click.Option(["--config"], type=FILE, help="Take settings from this YAML file; flags win."),
        click.Option(["--system"], metavar="NAME", help="Apply this system's overrides from the config."),
    ]
    if stage.words[0] in ("prepare", "import", "export") or (stage.output and stage.name != "bundle"):
        text = "Use this experiment's config and logs. With no arguments, make the archives that its systems need."
        options.append(click.Option(["--exp"], type=click.Path(file_okay=False, path_type=Path), help=text))
    if stage.output or stage.heavy or stage.threads:
        count = click.IntRange(1, 4096)
        options.append(click.Option(["--threads"], type=count, metavar="N", help="By default, all usable cores."))
    if stage.output:
        options += [
            click.Option(["--force"], is_flag=True, help="Run even if up to date; replace any file at the output."),
            click.Option(
                ["--reuse"],
                type=click.Path(file_okay=False, path_type=Path),
                help="Take a matching archive from this experiment folder instead of running.",
            ),
        ]
    if stage.heavy:
        options.append(click.Option(["--cluster"], type=FILE, help="Work on the Dask cluster that this file names."))
    return options

"""Turn a stage's arguments and settings into a click command with its help."""

import math
from itertools import accumulate, pairwise
from operator import or_
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from svkit.engine import arguments
from svkit.engine.job import Job
from svkit.engine.settings import Setting, definitions, from_values
from svkit.engine.stage import Stage, command_name

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
JOB_OPTIONS = ("config", "system", "threads", "cluster", "force", "skip", "reuse")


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
        ]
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
        given = ctx.params
        _fill_required_first(ctx, [argument for argument in self.stage.arguments if not argument.option])
        job = Job(self.stage.name, **{key: given[key] for key in JOB_OPTIONS if given.get(key) is not None})
        values = {}
        if job.config or job.system:
            from svkit.engine.config import read_config

            values = read_config(job.config).values(self.stage.name, job.system)
        for key, option in self.settings.items():
            if ctx.get_parameter_source(str(option.name)) is ParameterSource.COMMANDLINE:
                values[key] = given[str(option.name)]
        self.stage.execute(job, from_values(self.stage.settings, values), given)
        ctx.exit(job.status)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = {param: record for param in self.get_params(ctx) if (record := param.get_help_record(ctx))}
        settings = self.settings.values()
        sections = {
            "Arguments": [(a.name.upper(), a.help) for a in self.stage.arguments if not a.option],
            f"Settings (also keys of the config section '{self.stage.name}')": [records[s] for s in settings],
            "Options": [r for p, r in records.items() if isinstance(p, click.Option) and p not in settings],
        }
        for title, rows in sections.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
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
        return click.Argument([argument.name], type=kind, nargs=-1 if argument.many else 1, required=required)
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
    if stage.output or stage.heavy or stage.threads:
        count = click.IntRange(1, 4096)
        options.append(click.Option(["--threads"], type=count, metavar="N", help="By default, all usable cores."))
    if stage.output:
        options += [
            click.Option(["--force"], is_flag=True, help="Run even if up to date; replace any file at the output."),
            click.Option(["--skip"], is_flag=True, help="Do not run, but fail if the output has gone stale."),
            click.Option(
                ["--reuse"],
                type=click.Path(file_okay=False, path_type=Path),
                help="Take a matching archive from this experiment folder instead of running.",
            ),
        ]
    if stage.heavy:
        options.append(click.Option(["--cluster"], type=FILE, help="Work on the Dask cluster that this file names."))
    return options

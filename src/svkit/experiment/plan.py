"""What an experiment is to do, and how one call is to go about it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from svkit import shipped
from svkit.engine.arguments import ALLOW_PIPES, AUDIO_ROOT
from svkit.engine.config import Config, read_config
from svkit.engine.console import Console
from svkit.engine.parallel import usable_cores
from svkit.errors import UserError, examples
from svkit.experiment.folder import CONFIG, STATE, WARNINGS, Folder
from svkit.experiment.graph import RESULTS
from svkit.experiment.sweeps import runs_of

if TYPE_CHECKING:
    from svkit.experiment.build import Design

# The sections that a script's loops over systems take from each system.
PER_SYSTEM = {"estimate-norm", "train-svm", "train-gmm-svm", "train-sequence-svm", "score-distance", "score-gmm"}


@dataclass(frozen=True)
class Options:
    """None of these changes a result."""

    first: int = 0  # the steps to run; earlier ones are only checked
    last: int = RESULTS
    threads: int = field(default_factory=usable_cores)
    cluster: Path | None = None
    reuse: Path | None = None
    allow_pipes: bool = False
    scored: tuple[str, ...] = ()  # the systems that are left to the recipe's script


@dataclass(frozen=True)
class Plan:
    folder: Folder
    config: Config
    systems: list[str]
    corpus: Path  # the folder of the data directories and the trials
    audio_root: Path | None = None
    assigned: list[str] = field(default_factory=list)  # the keys of --set
    held_out: str = ""  # a system that also runs on the protocol in the corpus's folder held-out
    strict: bool = False  # a leak is an error
    note: str = ""  # for the report
    started: int = 0  # when it was saved, in nanoseconds
    redo_before: int = 0  # with --force, older archives are made again
    redo_only: str | None = None  # and only this stage's
    config_name: str = CONFIG  # the file in the folder that has every setting

    @classmethod
    def new(
        cls,
        exp: Path,
        corpus: Path,
        config: Path | None = None,
        systems: str | None = None,
        assignments: Iterable[str] = (),
        defaults: Iterable[Path] = (),
        **fields: Any,
    ) -> Self:
        """A plan for the folder `exp`, which is not touched yet. The parameters are those of `svk plan`."""
        settings = read_config(config, [path for path in defaults if path.is_file()])
        assigned = [settings.set(assignment) for assignment in assignments]
        if not settings.values("report")["papers"] and (papers := _own_papers(settings)):
            settings.set(f"report.papers={papers}")
        chosen = settings.choose(systems)
        runs_of(settings, chosen)
        if (held_out := fields.get("held_out")) and held_out not in chosen:
            raise UserError(f"--held-out {held_out} is not among the chosen systems: {examples(chosen)}.")
        return cls(Folder(exp), settings, chosen, corpus, assigned=assigned, **fields)

    @classmethod
    def read(cls, folder: Folder) -> Self:
        """The plan that was last saved in a `folder`."""
        if "plan" not in folder.state:
            raise UserError(f"{folder.path} holds no plan. Run a recipe with this --exp, or `svk plan`, first.")
        saved = dict(folder.state["plan"])
        paths = {name: folder.path / saved[name] for name in ("corpus", "audio_root") if saved[name]}
        file, parsed = folder.path / saved["config_name"], folder.record("config")
        as_written = parsed and not folder.is_users(saved["config_name"])  # to parse it, every stage must be loaded
        return cls(folder, Config(**parsed, files=[file]) if as_written else read_config(file), **saved | paths)

    @property
    def config_path(self) -> Path:
        return self.folder.path / self.config_name

    def save(self, force: bool = False, prepare: bool = True) -> Self:
        """Make the folder this plan's. With `force`, all will be redone. Without `prepare`, the data are kept."""
        folder = self.folder
        folder.refuse_foreign(self.config.files)
        with folder.locked():
            reads_it = (folder.path / CONFIG).resolve() in map(Path.resolve, self.config.files)
            name = f"state/{CONFIG}" if reads_it and folder.is_users(CONFIG) else CONFIG
            folder.put_results_away()
            if name == CONFIG:
                (folder.path / "state" / CONFIG).unlink(missing_ok=True)
            if kept := folder.write(name, self.config.text()):
                Console().note("plan", f"warning: your own {name} is now {kept}. To use it, give it as --config.")
            plan = replace(self, config_name=name, started=(now := self._now()), redo_before=now if force else 0)
            saved = {key: value for key, value in vars(plan).items() if key not in ("folder", "config")}
            folder.state["plan"] = saved | {k: saved[k] and folder.name_of(saved[k]) for k in ("corpus", "audio_root")}
            folder.state["config"] = {key: value for key, value in vars(self.config).items() if key != "files"}
            (folder.path / WARNINGS).unlink(missing_ok=True)
            if prepare:
                folder.record("prepared").clear()
            folder.save()
        return plan

    def forced(self, only: str | None) -> Self:
        """The same plan, with all that exists now to be made again, or `only` the archives of one stage."""
        return replace(self, redo_before=self._now(), redo_only=only)

    def is_forced(self, archive: Path) -> bool:
        return archive.exists() and archive.stat().st_mtime_ns < self.redo_before

    def plain_systems(self) -> dict[str, str]:
        """The scorer of each that a script's loop can run: it has no sweep, and the config's features and models."""
        config, usual = self.config, ("vectors", "enroll-per", "score-norm", "needs-background")
        if config.values("augment-features")["enabled"] or config.values("extract-features")["wideband"]:
            return {}

        def is_plain(name: str) -> bool:
            own, plain = config.values("system", name), config.values("system")
            same = all(own[key] == plain[key] for key in usual)
            return same and not config.sweep(name) and config.overrides(name).keys() <= {"system", *PER_SYSTEM}

        return {name: config.values("system", name)["scorer"] for name in filter(is_plain, config.systems)}

    def optional_stages(self) -> list[str]:
        """Those of the front end that the config switches on."""
        values = self.config.values
        switches = {
            "train-vad": values("extract-features")["vad"] == "mlp",
            "train-feature-map": values("train-feature-map")["enabled"],
            "train-hlda": values("train-hlda")["enabled"],
            "train-transform": values("train-transform")["name"],
            "transform-features": values("transform-features")["normalize"] != "none",
        }
        return [name for name, is_on in switches.items() if is_on]

    def design(self) -> "Design":
        from svkit.experiment.build import build

        exp = self.folder.path
        return build(self.config, self.systems, exp, self.corpus, self.assigned, self.audio_root, self.held_out)

    def audio_arguments(self, options: Options) -> dict[str, Any]:
        """For the stages that read audio."""
        return {AUDIO_ROOT.name: self.audio_root, ALLOW_PIPES.name: options.allow_pipes}

    def _now(self) -> int:
        """By the file system's clock, which on a network is not this machine's."""
        self.folder.save()
        return (self.folder.path / STATE).stat().st_mtime_ns


def _own_papers(config: Config) -> Path | None:
    """Those of the copy of conf/ that a `config` lies in, as `svk init` makes one."""
    folders = (file.resolve().parent for file in config.files)
    copies = (folder for folder in folders if folder != shipped.CONF and (folder / "default.yaml").is_file())
    return next((folder / "papers" for folder in copies if (folder / "papers").is_dir()), None)

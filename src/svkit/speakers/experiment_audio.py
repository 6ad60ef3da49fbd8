"""Finding the recordings behind an experiment's scores again, after the experiment or its corpus may have moved."""

from dataclasses import dataclass
from pathlib import Path

from svkit.engine.arguments import SAME
from svkit.engine.catalogue import load_stage
from svkit.errors import UserError
from svkit.io.archive import Archive
from svkit.lists.datadir import DataDir, file_and_offset, read_data_dir


@dataclass(frozen=True)
class ExperimentAudio:
    """What the user says of it. Without a `corpus` or an `audio_root`, it is sought where the archives remember it."""

    corpus: Path | None = None  # the folder of the data directories
    audio_root: Path | None = None
    allow_pipes: bool = False

    def behind(self, archive: Archive, side: str) -> tuple[DataDir, Archive]:
        """The data directory with the speech on one `side` of an `archive` of scores, and what was first made of it."""
        for argument, whose in load_stage(archive.stage).speech.items():
            if whose in (side, SAME):
                for entry in archive.inputs.get(argument, []):
                    if "folder" in entry:
                        return self._found(archive, entry), archive
                for parent in archive.parents(argument):
                    return self.behind(parent, side)
        raise UserError(f"{archive.path} does not say where its audio is.")

    def _found(self, archive: Archive, entry: dict[str, str]) -> DataDir:
        """It may have moved with the experiment, or have stayed where it was."""
        folders = [archive.locate({"path": entry["folder"]}), *map(Path, filter(None, [entry.get("place")]))]
        folders = [self.corpus / folders[0].name] if self.corpus else folders
        wanted = set(archive.read("ids").tolist())
        for folder in (folder for folder in folders if (folder / "wav.scp").is_file()):
            roots = (
                [self.audio_root] if self.audio_root else [Path(entry["audio_root"]), *folder.absolute().parents][:3]
            )
            readings = [read_data_dir(folder, root) for root in roots]
            if wanted <= {utterance.id for utterance in readings[0].utterances}:
                return next(filter(_has_audio, readings), readings[0])
        raise UserError(f"The data directory that {archive.path} was made from is not at {folders[0]}.")


def _has_audio(data: DataDir) -> bool:
    return Path(file_and_offset(data.utterances[0].source)[0]).is_file()

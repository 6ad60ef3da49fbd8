"""What a report.html records of itself, so that it is not made twice and its experiment can be compared."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from xxhash import xxh3_128_hexdigest

PAGE = "report.html"
RECORD = re.compile(rb'id="svkit-record">([^<]*)</script>')


@dataclass(frozen=True)
class Record:
    digest: str  # of the scores, the trials and the settings
    files: dict[str, str]  # the digest of each file beside the page
    table: str  # as it is printed
    scores: list[str]  # paths from the page's folder; none in a comparison of experiments
    trials: str
    costs: str
    note: str

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        found = RECORD.search((folder / PAGE).read_bytes()) if (folder / PAGE).is_file() else None
        try:
            return cls(**json.loads(found[1])) if found else None
        except (ValueError, TypeError):
            return None

    def is_intact(self, folder: Path) -> bool:
        paths = {folder / name: digest for name, digest in self.files.items()}
        return all(path.is_file() and xxh3_128_hexdigest(path.read_bytes()) == paths[path] for path in paths)

"""What the plotting stages share."""

from pathlib import Path

from svkit.engine.arguments import Argument, WritesFile
from svkit.errors import UserError
from svkit.io.atomic import replacing

FORMATS = ("png", "pdf", "svg")
IMAGE = WritesFile("image", "a .png, .pdf or .svg file")
NOTE = Argument("note", "A line of text to show with the results, such as what the corpus is.", option=True)


def image_format(path: Path) -> str:
    if path.suffix[1:].lower() not in FORMATS:
        raise UserError(f"{path}: the last argument is the image, and must end in .png, .pdf or .svg.")
    return path.suffix[1:].lower()


def save(path: Path, content: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content)

"""Where the shipped `conf/` and `recipes/` are: inside the wheel, or at the top of a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
ROOT = _PACKAGE / "share" if (_PACKAGE / "share").is_dir() else _PACKAGE.parents[1]
CONF = ROOT / "conf"
RECIPES = ROOT / "recipes"

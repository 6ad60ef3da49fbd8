"""Fails unless the lowest versions that can be installed together are the declared bounds.

Usage: bounds.py pyproject.toml PINS
"""

import re
import sys
import tomllib
from pathlib import Path


def versions(text: str, sign: str) -> dict[str, str]:
    """By the package's name, both in one spelling."""
    found = re.findall(rf"^([\w.-]+)(?:\[\w+\])?{sign}([\d.]+\d)", text, re.MULTILINE)
    return {name.lower().replace("_", "-"): re.sub(r"(\.0)+$", "", version) for name, version in found}


project = tomllib.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))["project"]
declared = versions("\n".join(project["dependencies"] + project["optional-dependencies"]["cluster"]), ">=")
pinned = versions(Path(sys.argv[2]).read_text(encoding="utf-8"), "==")
if wrong := [f"{name}>={declared[name]} gives {own}" for name, own in pinned.items() if declared.get(name, own) != own]:
    sys.exit(f"These bounds cannot be tested. Raise them: {'; '.join(wrong)}")

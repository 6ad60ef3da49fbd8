"""The option that settles the layout of a list."""

from svkit.engine.arguments import Argument

COLUMNS = Argument(
    "columns",
    "For an unclear text file: its layout's name, or each column's role, as in model,test,-,score.",
    option=True,
)

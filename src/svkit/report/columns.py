"""The option that settles the layout of a list."""

from svkit.engine.arguments import Argument

COLUMNS = Argument(
    "columns", "The role of each column of the text file, such as model,test,-,score, if it is unclear.", option=True
)

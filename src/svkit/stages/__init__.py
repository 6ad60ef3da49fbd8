"""One module per `svk` command, in a folder per step of the pipeline.

A stage imports only NumPy, h5py and light modules of ours at the top, and everything else inside `run`,
so that help and the up-to-date check stay quick.
"""

TOPICS = ("data", "features", "models", "backend", "scoring", "results", "experiments", "speakers", "tools")

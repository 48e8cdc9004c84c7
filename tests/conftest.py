import os

os.environ["NUMBA_BOUNDSCHECK"] = "1"  # for this process; sandboxes start from an empty environment
os.environ.setdefault("HEURFORGE_TOLERATED_LOAD", "1")  # tests share cores, so a run that lost its core still counts

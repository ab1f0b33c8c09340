"""One file per family of methods. Those in `cells.py` are projected, and can be incremental."""

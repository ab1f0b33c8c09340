"""An add on a Dask cluster. Workers read, count and sum, and the caller plans and appends."""

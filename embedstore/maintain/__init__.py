"""Look after a store as a whole: check, compact, rebuild, merge and snapshot."""

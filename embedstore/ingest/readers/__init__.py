"""One module per format. Each yields `Input`, or records in which `documents` finds the text."""

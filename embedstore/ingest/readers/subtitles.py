"""SubRip, WebVTT and SubStation files: the spoken words, running on from cue to cue."""

import html
import re
from itertools import groupby

from embedstore.ingest.input import Whole

_CUE = re.compile(
    r"^[ \t]*[\d:.,]+ *--> *\d.*\n((?:(?!\d+[ \t]*\n.*-->|.*-->).+\n?)*)"
    r"|^Dialogue:(?:[^,\n]*,){9}(.*)",
    re.MULTILINE,
)
_STYLE = re.compile(r"</?[a-zA-Z\d][^<>\n]*>|\{\\[^{}\n]*\}")


def read_subtitles(text: str) -> Whole:
    cues = "\n".join(timed + styled for timed, styled in _CUE.findall(text))
    lines = re.split(r"\n|\\[Nnh]", html.unescape(_STYLE.sub("", cues)))
    # Captions that scroll show each line again in the next cue.
    return Whole(" ".join(line for line, _ in groupby(filter(None, map(str.strip, lines)))))

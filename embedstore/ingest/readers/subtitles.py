"""SubRip, WebVTT and SubStation files: the spoken words, running on from cue to cue."""

import html
import re
from itertools import groupby

from embedstore.ingest.input import UnreadableError, Whole

_TIMING = re.compile(
    r"(?:\n\n(?!.*-->).+|\n\d+[ \t]*)?"  # the cue's name or number
    r"\n[ \t]*\d[\d:.,]+ *--> *\d+:.*"
)
_DIALOGUE = re.compile(r"^Dialogue:(?:[^,\n]*,){9}(.*)", re.MULTILINE)
_STYLE = re.compile(r"</?[a-zA-Z][^<>\n]*>|<\d[\d:.]+>|\{\\[^{}\n]*\}")


def read_subtitles(text: str, name: str) -> Whole:
    # A blank line ends a cue. What follows it is a note or a style.
    timed = [part.strip().split("\n\n")[0] for part in _TIMING.split(f"\n{text}")[1:]]
    cues = timed or _DIALOGUE.findall(text)
    if not cues and text.removeprefix("WEBVTT").strip():
        raise UnreadableError(f"{name} has no subtitles' cues. For plain text, give --format text.")
    lines = re.split(r"\n|\\[Nnh]", html.unescape(_STYLE.sub("", "\n".join(cues))))
    # Captions that scroll show each line again in the next cue.
    return Whole(" ".join(line for line, _ in groupby(filter(None, map(str.strip, lines)))))

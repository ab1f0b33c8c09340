"""The text that a browser would show of a page."""

import re

from embedstore.ingest.input import Whole

_UNSEEN = ["head", "script", "style", "template", "noscript", "iframe", "svg", "select"]
_HIDDEN = (
    '[hidden]:not([hidden=until-found]), [style*="display:none" i], [style*="display: none" i]'
)
_LINE, _PARAGRAPH = "\x01", "\x02"
"""They mark breaks while the page's own line ends, which are mere spaces, are taken out."""
_PARAGRAPHS = """p div h1 h2 h3 h4 h5 h6 ul ol dl table pre blockquote section article header footer
    nav aside main figure form fieldset address details center hr"""
_BREAKS = {
    **dict.fromkeys(_PARAGRAPHS.split(), _PARAGRAPH),
    **dict.fromkeys(
        ("br", "li", "dt", "dd", "tr", "caption", "figcaption", "summary", "legend"), _LINE
    ),
    **dict.fromkeys(("td", "th", "button", "label", "img", "input"), " "),
}
_FOLLOWED_BY_BREAKS = {"br", "li", "dt", "dd", "tr", "td", "th", "img", "input"}
"""Or empty. Either way a second mark would only take time."""
_SELF_CLOSED = re.compile(r"<(script|title|style|textarea|iframe)\b([^<>]*)/>")
"""XHTML allows these. To an HTML parser, all the rest of the page would be inside them."""
_SPACES = re.compile("  +")


def read_html(markup: str, without: str = "") -> Whole:
    """`without` is a CSS selector for more to leave out."""
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(_SELF_CLOSED.sub(r"<\1\2></\1>", markup) if "/>" in markup else markup)
    title = page.head and page.head.css_first("title")
    metadata = {"title": " ".join(title.text().split())} if title else {}
    page.strip_tags(_UNSEEN)
    if (body := page.body) is None:  # a page of frames
        return Whole("", metadata)
    # From the inside out, since removing an element frees those within it.
    for node in reversed(body.css(f"{_HIDDEN}, {without}" if without else _HIDDEN)):
        if node.tag != "body":
            node.decompose()
    preformatted = []
    for node in list(body.traverse()):
        if mark := _BREAKS.get(tag := node.tag or ""):
            node.insert_before(mark)
            if tag not in _FOLLOWED_BY_BREAKS:
                node.insert_after(mark)
            if tag == "pre":
                preformatted.append(node)
    for node in reversed(preformatted):
        node.replace_with(node.text().replace("\n", _LINE))
    text = _SPACES.sub(" ", body.text().replace("\n", " ").replace("\t", " "))
    paragraphs = (
        filter(None, map(str.strip, each.split(_LINE))) for each in text.split(_PARAGRAPH)
    )
    return Whole("\n\n".join(filter(None, map("\n".join, paragraphs))), metadata)

"""Text as it comes: mail, repeated lines and web pages."""

import html

from selectolax.lexbor import LexborHTMLParser

from benchmarks.measure import main, records, scores, seconds, show
from embedstore import Store, accept_boilerplate, boilerplate


def mail(bench):
    def report(name, **settings):
        store.refresh(**settings)
        show(name, len(store.vectors()), "words;", scores(store.vectors(), bench.data / "eval"))
        show("  intellect", *dict(store.neighbors("intellect", 8)))

    for kind in ("text", "mail"):
        store = Store(bench.fresh(), missing_ok=True)
        show(
            f"add as {kind}",
            seconds(lambda: store.add_files(bench.data / "20news.tar.gz", format=kind)),
        )
        report(kind)
    report("--subwords 3", subwords=3)
    for least in (2, 5):
        report(f"in {least} documents", min_documents=least, subwords=2)
    lines = [each.line for each in boilerplate(store)]
    accept_boilerplate(store, lines)
    report(f"without {len(lines)} repeated lines", min_documents=1)


def pages(bench):
    folder = bench.work / "pages"
    folder.mkdir(exist_ok=True)
    menu = "".join(f'<li class="item"><a href="/p/{at}">Section {at}</a></li>' for at in range(30))
    texts = [row["text"] for row in records(bench.wiki_17m)]
    for at in range(10_000):
        lines = texts[at % len(texts)][at // len(texts) * 500 :][:8000].split("\n")
        body = "".join(f"<div class='row'><p>{html.escape(line)}</p></div>\n" for line in lines)
        head = f"<title>Page {at}</title><style>{'p{margin:0}' * 200}</style>"
        script = f"<script>{'var a=1;' * 500}</script>"
        page = f"<!DOCTYPE html><html><head>{head}</head><body><ul>{menu}</ul>{body}{script}"
        (folder / f"{at}.html").write_text(page, encoding="utf-8")

    def by_hand():
        extracted = []
        for path in sorted(folder.iterdir()):
            page = LexborHTMLParser(path.read_text(encoding="utf-8"))
            page.strip_tags(["script", "style"])
            extracted.append(page.body.text(separator=" "))
        Store(bench.fresh(), missing_ok=True).add(extracted)

    ours = seconds(lambda: Store(bench.fresh(), missing_ok=True).add_files(folder), 3)
    plain = seconds(by_hand, 3)
    show("10,000 pages: ours, by hand", ours, plain, ours / plain)


if __name__ == "__main__":
    main(__doc__, mail, pages)

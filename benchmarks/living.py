"""The solver, small adds, incremental refreshes, and a store after many changes."""

import json

import numpy as np

from benchmarks.measure import Phases, embedstore, main, overlap, records, scores, seconds, show
from embedstore import Store


def percent_batches(bench, count):
    """Unseen articles, in batches of a hundredth of wiki-17m's text."""
    size = sum(len(each["text"]) for each in records(bench.wiki_17m)) / 100
    batches, filled = [[] for _ in range(count)], 0
    for article in records(bench.wiki_more[0]):
        if filled // size < count:
            batches[int(filled // size)].append(article)
        filled += len(article["text"])
    return batches


def timed_refresh(store, **options):
    store.database.progress = phases = Phases()
    return seconds(lambda: store.refresh(**options)), phases.seconds["Solving"]


def against_exact(store, name):
    solving = timed_refresh(store, vectors="exact", solver="exact")[1]
    show(f"{name}: neighbours kept", overlap(store, "default", "exact"), "exact solver", solving)
    store.drop_vectors("exact")


def solver(bench):
    store = bench.copy()
    show("fast solver", timed_refresh(store, reset_axes=True)[1])
    against_exact(store, "fast solver")


def small_adds(bench):
    articles = records(bench.wiki_17m)
    Store.create(bench.fresh()).add(articles[:100], id="id")  # loads the kernels
    store = Store.create(bench.fresh())
    full = seconds(lambda: store.add(articles, id="id"))
    batches = iter(percent_batches(bench, 5))
    more = seconds(lambda: store.add(next(batches), id="id"), 5)
    show("full add", full, "1% more", more, f"= {more / full:.1%}")
    for large in (False, True):
        store, text = bench.copy(large), articles[3]["text"][100:3100]
        in_python = seconds(lambda: store.add([text]), 21)
        in_cli = np.median(
            [
                embedstore(
                    "add", store.path, "-", "--duplicates", "keep", input=text.replace("\n", " ")
                ).seconds
                for _ in range(5)
            ]
        )
        show(f"one document into wiki-{50 if large else 17}m: Python", in_python, "CLI", in_cli)
    store, parts = Store.create(bench.fresh()), (articles[start::100] for start in range(100))
    times = [seconds(lambda: store.add(next(parts), id="id")) for _ in range(100)]
    show(
        "100 batches: first ten",
        np.mean(times[:10]),
        "last ten",
        np.mean(times[-10:]),
        "slowest",
        max(times),
    )


def small_refreshes(bench):
    """After 1% more text, and after one more document, in this process and as commands."""
    batches = percent_batches(bench, 5)
    texts = [
        each["text"].replace("\n", " ")[:3000] for each in batches[4] if len(each["text"]) > 3000
    ]
    for large in (False, True):
        store = bench.copy(large)
        show(
            f"wiki-{50 if large else 17}m, full", full := seconds(lambda: store.refresh(full=True))
        )
        for batch in batches[:3]:
            store.add(batch, id=None, duplicates="keep")
            report = store.refresh()
            show(
                "1% more", report.seconds, f"= {report.seconds / full:.1%}", report.written, "words"
            )
        unseen = iter(texts)
        show("one document", seconds(lambda: (store.add([next(unseen)]), store.refresh()), 7))
        more = bench.work / "more.jsonl"
        more.write_text("".join(json.dumps({"text": each["text"]}) + "\n" for each in batches[3]))
        embedstore("add", store.path, more, "--duplicates", "keep")
        show("CLI, 1% more", embedstore("refresh", store.path))
        show(
            "CLI, one document", embedstore("add", store.path, "-", "--refresh", input=next(unseen))
        )
        show("CLI, full", embedstore("refresh", store.path, "--full"))


def growth(bench):
    """From half of wiki-17m to all of it in 50 steps, each with two edits and two removals."""
    articles = records(bench.wiki_17m)
    first, later = articles[::2], articles[1::2]
    store, reports, fulls = Store.create(bench.fresh("growing")), [], []
    store.add(first, id="id")
    store.refresh()
    for step in range(1, 51):
        edited = [{**each, "text": each["text"][500:]} for each in first[2 * step : 2 * step + 2]]
        store.add(later[step - 1 :: 50] + edited, id="id")
        store.remove([each["id"] for each in first[200 + 2 * step : 202 + 2 * step]])
        reports.append(store.refresh())
        if step % 10 == 0:
            fresh = Store.create(bench.fresh())
            fresh.merge([store])
            fulls.append(fresh.refresh().seconds)
            show(f"step {step}", scores(store.vectors(), bench.data / "eval"))
            show("   fresh", scores(fresh.vectors(), bench.data / "eval"))
            show("   file", store.path.stat().st_size / fresh.path.stat().st_size)
    total, solves = sum(each.seconds for each in reports), sum(r.outcome == "full" for r in reports)
    show(
        "refreshes",
        total,
        f"= {total / np.mean(fulls) / 50:.1%} of 50 full ones;",
        solves,
        "solves",
    )


def new_subject(bench):
    """How many of a full refresh's neighbours the new words get from a plain one."""
    for groups in (("rec.sport.hockey", "sci.crypt"), ("sci.med", "comp.windows.x")):
        store = bench.copy()
        known = set(store.vectors().words)
        store.add_files([path for name in groups for path in bench.newsgroups().rglob(name)])
        report = store.refresh()
        store.refresh(vectors="full")
        new = [word for word in store.vectors().words if word not in known]
        show(groups, overlap(store, "default", "full", new), report.outcome, report.reason)


if __name__ == "__main__":
    main(__doc__, solver, small_adds, small_refreshes, growth, new_subject)

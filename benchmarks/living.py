"""The solver, small adds, warm refreshes, and a store's size after many changes."""

import numpy as np

from benchmarks.measure import Phases, embedstore, main, overlap, records, seconds, show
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
    against_exact(store, "cold")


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


def warm(bench):
    store = bench.copy()
    show("cold refresh, solver", *timed_refresh(store, reset_axes=True))
    before = store.vectors()
    store.add(percent_batches(bench, 1)[0], id="id")
    show("warm refresh, solver", *timed_refresh(store))
    shared = sorted(set(before.words) & set(store.vectors().words))
    show("median cosine to before", np.median(np.einsum("ij,ij->i", before[shared], store[shared])))
    against_exact(store, "after 1%")


def years(bench):
    """Fifty rounds that each add 1%, remove the oldest 1% and refresh; then a new subject."""
    store, oldest = bench.copy(), [each["id"] for each in records(bench.wiki_17m)]
    sizes = []
    for number, batch in enumerate(percent_batches(bench, 50)):
        store.add(batch, id="id")
        store.remove(oldest[number * 76 : (number + 1) * 76])
        store.refresh()
        sizes.append(store.path.stat().st_size / 1e6)
    fresh = Store.create(bench.fresh())
    fresh.merge([store])
    fresh.refresh()
    show(
        "MB after 50 rounds",
        sizes[-1],
        "at most",
        max(sizes),
        "fresh",
        fresh.path.stat().st_size / 1e6,
    )
    against_exact(store, "after 50 rounds")
    store.add_files(bench.data / "multilingual" / "ru.txt")
    store.add_files(sorted(bench.newsgroups().rglob("rec.sport.hockey")))
    store.refresh()
    against_exact(store, "after hockey posts and Russian sentences")


if __name__ == "__main__":
    main(__doc__, solver, small_adds, warm, years)

"""The same tokens from every kind of source, and inputs of awkward shapes."""

import json

import numpy as np
import pandas as pd

from benchmarks.main_job import write_tokens
from benchmarks.measure import embedstore, main, python, records, seconds, show
from embedstore import Store


def formats(bench):
    frame, folder = pd.DataFrame(records(bench.wiki_17m)), bench.work / "formats"
    (folder / "files").mkdir(parents=True, exist_ok=True)
    frame.to_json(folder / "a.jsonl", orient="records", lines=True, force_ascii=False)
    frame.to_json(folder / "a.json", orient="records", force_ascii=False)
    frame.to_csv(folder / "a.csv", index=False)
    frame.to_csv(folder / "a.tsv", index=False, sep="\t")
    frame.to_parquet(folder / "a.parquet")
    (folder / "a.txt").write_text("\n".join(frame["text"].str.replace("\n", " ")))
    for row in frame.itertuples():
        (folder / "files" / f"{row.id}.txt").write_text(row.text)
    words = " ".join(frame["text"]).split()
    tens = [json.dumps({"text": " ".join(words[at : at + 10])}) for at in range(0, 10_000_000, 10)]
    (folder / "short.jsonl").write_text("\n".join(tens))
    sources = {
        name: [folder / name]
        for name in (
            "a.jsonl",
            "a.json",
            "a.csv",
            "a.tsv",
            "a.parquet",
            "a.txt",
            "files",
            "short.jsonl",
        )
    }
    sources["--sql"] = ["--sql", f"FROM '{folder / 'a.parquet'}'"]
    usual = None
    for name, source in sources.items():
        run = min(
            (embedstore("add", path := bench.fresh(), *source) for _ in range(2)),
            key=lambda run: run.seconds,
        )
        each = run.seconds / Store(path).status().tokens
        usual = usual or each
        show(name, run, f"{each / usual:.2f}x per token")
    texts = list(frame["text"])
    lists = [text.lower().split() for text in texts]
    calls = {
        "JSON Lines": lambda store: store.add_files(folder / "a.jsonl"),
        "list": lambda store: store.add(texts),
        "token lists": lambda store: store.add(lists),
        "pandas": lambda store: store.add(frame),
    }
    for name, call in calls.items():
        show(
            f"Python, {name}",
            min(seconds(lambda: call(Store.create(bench.fresh()))) for _ in range(2)),
        )


def small(bench):
    """Whole processes by turns, from raw text for us and from tokens for CBOW. Medians of five."""
    path, text, tokens = bench.fresh(), bench.work / "small.txt", bench.work / "tokens.txt"
    lines = [line for each in records(bench.wiki_more[0]) for line in each["text"].splitlines()]
    ends = np.cumsum([len(line.split()) for line in lines])
    for size in (30_000, 100_000, 200_000, 500_000, 1_000_000):
        text.write_text("\n".join(lines[: np.searchsorted(ends, size)]))
        embedstore("add", bench.fresh(), text)
        write_tokens(Store(path), tokens)
        peer = "-m", "benchmarks.peers", "cbow", tokens, bench.work / "peer.npz"
        times = [
            (embedstore("add", bench.fresh(), text, "--refresh").seconds, python(*peer).seconds)
            for _ in range(5)
        ]
        show(f"{Store(path).status().tokens:,} tokens: ours, CBOW", *np.median(times, axis=0))


def shapes(bench):
    """Whole processes, beside gensim's CBOW, the fastest peer, on the same tokens."""
    rng, made = np.random.default_rng(0), bench.work / "shapes"
    made.mkdir(exist_ok=True)
    (made / "huge-document.txt").write_text(
        " ".join(each["text"].replace("\n", " ") for each in records(bench.wiki_17m)[:1500])
    )
    (made / "huge-vocabulary.txt").write_text(
        "\n".join(" ".join(f"t{n:x}" for n in row) for row in rng.zipf(1.1, (30_000, 100)) % 10**9)
    )
    sources = [*(bench.data / "multilingual" / f"{name}.txt" for name in ("de", "ru", "hi", "zh"))]
    for source in (
        *sources,
        bench.data / "retail-baskets.jsonl.gz",
        bench.newsgroups(),
        *sorted(made.iterdir()),
    ):
        add, refresh = embedstore("add", path := bench.fresh(), source), embedstore("refresh", path)
        status = Store(path).status()
        write_tokens(Store(path), bench.work / "tokens.txt")
        peer = python(
            "-m", "benchmarks.peers", "cbow", bench.work / "tokens.txt", bench.work / "peer.npz"
        )
        show(
            source.name,
            f"{status.tokens:,} tokens, {status.words:,} words",
            f"add {add}; refresh {refresh}; CBOW {peer}",
        )


def newsgroups(bench):
    store = Store(bench.fresh(), missing_ok=True)
    show("added, then again", *(store.add_files(bench.newsgroups()).added for _ in range(2)))


if __name__ == "__main__":
    main(__doc__, formats, small, shapes, newsgroups)

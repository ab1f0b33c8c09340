"""The explorer's API over HTTP: alone, and under load beside a writer."""

import random
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import numpy as np

from benchmarks.measure import embedstore, main, seconds, show


@contextmanager
def _served(store):
    command = [
        sys.executable,
        "-m",
        "embedstore",
        "explore",
        store.path,
        "--port",
        "0",
        "--no-token",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://\S+", server.stderr.readline())[0]
            with httpx.Client(base_url=f"{url}api/", trust_env=False, timeout=120) as api:
                yield api
        finally:
            server.terminate()


def views(bench):
    with _served(bench.wiki()) as api:
        show("overview", seconds(lambda: api.get("overview").raise_for_status()))
        for view in ("word", "passages", "senses"):
            words = iter(["planet", "bank", "city", "quasar", "war", "guitar", "river"])
            show(view, seconds(lambda: api.get(f"{view}?word={next(words)}").raise_for_status(), 7))


def load(bench):
    """Eight clients without pause for a minute. Each add brings a new word, which is asked for."""
    store = bench.copy()
    words, times, errors, writes = store.vectors().words[100:20_000], [], [], []
    with _served(store) as api:
        api.get("search?text=planet").raise_for_status()
        end = time.monotonic() + 60

        def client(seed):
            rng = random.Random(seed)
            while time.monotonic() < end:
                view, name = rng.choice(
                    [("word", "word"), ("passages", "word"), ("search", "text")]
                )
                start = time.monotonic()
                response = api.get(view, params={name: rng.choice(words)})
                times.append(time.monotonic() - start)
                errors.extend([response.text] * response.is_error)

        def is_stale(word):
            hits = api.get(f"search?text={word}").json()
            return api.get(f"word?word={word}").is_error or word not in hits[0]["snippet"]

        with ThreadPoolExecutor(20) as pool:
            clients, checks = [pool.submit(client, seed) for seed in range(8)], []
            while (start := time.monotonic()) < end:
                word, file = f"zqx{len(writes)}", bench.work / f"new{len(writes)}.txt"
                file.write_text(f"the {word} orbits the planet\n" * 6)
                writes.append(embedstore("add", store.path, file, "--refresh").seconds)
                checks.append(pool.submit(is_stale, word))
                time.sleep(max(start + 5 - time.monotonic(), 0))
            for each in clients:
                each.result()
            stale = sum(each.result() for each in checks)
    show("requests", len(times), "errors", errors, "stale", stale)
    show("median and 99th percentile", *np.percentile(times, [50, 99]))
    show("adds", len(writes), "median seconds", np.median(writes))


if __name__ == "__main__":
    main(__doc__, views, load)

"""Large corpora: wiki-50m, and then altered copies of it.

Plain copies would bring no new word and no new pair. So in each copy a quarter of the words trade
places with one about as frequent, and a third of the rare ones get a spelling of the copy's own.
"""

import json
from string import ascii_lowercase

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xopen import xopen

from benchmarks.measure import records
from embedstore.numeric import arrays

_FIXED, _COMMON = 200, 30_000
"""So many of the most frequent words never trade places, and so many are never spelled anew."""


def synthetic(bench, copies):
    path = bench.work / f"synthetic-{copies}.jsonl.gz"
    if path.exists():
        return path
    lines = [
        json.dumps({"text": each["text"]}, ensure_ascii=False) + "\n"
        for source in (bench.wiki_17m, *bench.wiki_more)
        for each in records(source)
    ]
    pieces, offsets = arrays.flattened(pc.split_pattern(arrays.strings(lines), " "))
    encoded = pieces.dictionary_encode()
    order = np.argsort(-np.bincount(encoded.indices), kind="stable")
    words = order[np.array(pc.utf8_is_alpha(encoded.dictionary))[order]]
    with xopen(unfinished := path.with_name("unfinished.gz"), "wb", compresslevel=1) as file:
        for copy in range(copies):
            spellings = _altered(encoded.dictionary, words, copy) if copy else encoded.dictionary
            split = arrays.lists(offsets, spellings.take(encoded.indices))
            file.write(arrays.joined(pc.binary_join(split, arrays.string(" "))).encode())
    return unfinished.rename(path)


def _altered(spellings, words, copy):
    """`words` are places among the `spellings`, from the most frequent down."""
    random, spellings = np.random.default_rng(copy), np.array(spellings.to_pylist(), object)
    traders = words[_FIXED:][random.random(len(words) - _FIXED) < 1 / 4]
    first, second = traders[: len(traders) // 2 * 2].reshape(-1, 2).T
    spellings[first], spellings[second] = spellings[second], spellings[first]
    renamed = words[_COMMON:][random.random(len(words) - _COMMON) < 1 / 3]
    spellings[renamed] += f"q{ascii_lowercase[copy]}"
    return pa.array(spellings, pa.large_string())

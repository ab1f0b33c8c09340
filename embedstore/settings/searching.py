"""The constants of word matching, which Python and the SQL macro share.

docs/benchmarks.md names the collections on which they were chosen.
"""

RANKINGS = ("hybrid", "words", "vectors")
PROSE_WORDS = 12
"""With more words outside its quotes, a query is pasted prose, and they are mere punctuation."""

SATURATION = 1.5
"""BM25's k1. Higher lets repeats of one word outweigh having more of the words."""
LENGTH_SHARE = 0.75
"""BM25's b. Higher favours short documents."""
BURSTINESS = 0.7
"""The power of a word's uses per document. Subjects come in bursts and verbiage does not, so this
stands in for a list of stop words. Higher helps wordy queries, and hurts those for one fact."""
COMMON_DOCUMENTS = 100
COSTLY_DOCUMENTS = 100_000
"""A word is common, and not looked up, if it is in half of the documents and the first number of
them, or in a quarter and the second. It would cost the most time and tell the least."""

FORM_START = 3
FORM_SHARE = 0.65
FORM_ENDING = 4
"""Forms of a word share this many letters and this share of each, and leave at most this many.
Looser ones join `univers|e` to `univers|ity` more often, and stricter ones miss more plurals."""
FORM_WEIGHT = 0.8
FORM_COSINE = 0.4
"""A form counts in proportion to its cosine, and in full from this one on."""
UNJUDGED_FORM = 0.8
"""The share of the full weight if either word has no vector."""

NEIGHBORS = 5
NEIGHBOR_WEIGHT = 0.5
NEIGHBOR_COSINE = 0.3
"""A neighbour counts from nothing at this cosine up to its full weight at 1. More weight finds
more on a subject, and buries the one document that has the very word."""
NEIGHBOR_WORDS = 20_000
"""Only the most frequent words can be neighbours. Rarer ones take time, and match little."""

"""Commands that answer from a store's vectors, or hand them on."""

from typing import Annotated, Any

from typer import Argument, Context, Option

from embedstore.cli.app import Top, VectorsName, Where, command
from embedstore.cli.options import refuse_options
from embedstore.cli.output import Output, counted, notice, say
from embedstore.errors import UsageError
from embedstore.query.neighbors import neighbors_by_sql
from embedstore.storage.vector_sets import set_name
from embedstore.store import Store
from embedstore.table import Table
from embedstore.text.decoding import read_lines

Among = Annotated[str | None, Option(metavar="FILE", help="Only answers from this list of words.")]
WordsWhere = Annotated[
    str | None,
    Option(metavar="CONDITION", help="Only answers that meet this SQL on word and count."),
]
Rule = Annotated[str, Option(metavar="add|mul", help="3CosAdd or 3CosMul.")]
Infer = Annotated[bool, Option("--infer", help="Estimate a vector for a word that has none.")]
TextWeighting = Annotated[
    str, Option(metavar="frequency|mean", help="Whether common words count less.")
]


@command("neighbors news.duckdb planet -k 5")
def neighbors(
    store: Store,
    out: Output,
    context: Context,
    words: Annotated[
        list[str] | None, Argument(metavar="WORD...", help="Several words are added up.")
    ] = None,
    k: Top = 10,
    negative: Annotated[
        list[str] | None, Option(metavar="WORD", help="A word to move away from. Can repeat.")
    ] = None,
    vector: Annotated[
        str | None, Option(metavar="NUMBERS", help="A vector to start from, with commas.")
    ] = None,
    each: Annotated[
        str | None, Option(metavar="FILE", help="Answer for each word of this list.")
    ] = None,
    among: Among = None,
    where: WordsWhere = None,
    rule: Rule = "add",
    infer: Infer = False,
    vectors: VectorsName = None,
) -> None:
    """List the words nearest to a word."""
    words = words or []
    plain = all(option is None for option in (vector, each, among, where))
    if plain and len(words) == 1 and rule == "add" and not (negative or infer):
        found, names = neighbors_by_sql(store.database, set_name(vectors), words[0], k)
        return out.table(_with_labels(found, names))
    scope = _scope(among, where, vectors)
    if each is not None:
        if words or negative or vector is not None or infer or rule != "add":
            raise UsageError("--each goes with no WORD, --negative, --vector, --rule or --infer.")
        listed = read_lines(each)
        rows = dict(zip(listed, store.vectors(vectors).rows(listed), strict=True))
        asked = [word for word in listed if rows[word] >= 0] or listed
        if unknown := [word for word in listed if rows[word] < 0]:
            notice(f"No vector for {counted(len(unknown), 'word')}: {', '.join(unknown[:20])}")
        rankings = store.neighbors_many(asked, k, **scope)
        rankings.queries = asked  # as the file spells them, to be joined back to it
        return out.table(labelled(store, rankings.table()))
    if not (words or negative):
        refuse_options(context, "--infer", reason="without a WORD or --negative")
    terms, inferred = _terms(store, [*words, *(negative or ())], infer, vectors)
    positive = terms[: len(words)] + ([] if vector is None else [_numbers(vector)])
    ranking = store.most_similar(positive, terms[len(words) :], k, rule=rule, **scope)
    return _marked(out, labelled(store, ranking), inferred)


@command("analogy news.duckdb france paris japan")
def analogy(
    store: Store,
    out: Output,
    a: str,
    b: str,
    c: str,
    k: Top = 10,
    among: Among = None,
    where: WordsWhere = None,
    rule: Rule = "add",
    infer: Infer = False,
    vectors: VectorsName = None,
) -> None:
    """A is to B as C is to what?"""
    terms, inferred = _terms(store, [a, b, c], infer, vectors)
    scope = _scope(among, where, vectors)
    ranking = store.analogy(terms[0], terms[1], terms[2], k, rule=rule, **scope)
    _marked(out, labelled(store, ranking), inferred)


@command("similarity news.duckdb cat dog")
def similarity(
    store: Store,
    out: Output,
    context: Context,
    a: str,
    b: str,
    texts: Annotated[bool, Option("--texts", help="A and B are texts, not words.")] = False,
    infer: Infer = False,
    vectors: VectorsName = None,
) -> None:
    """Give the cosine of two words, or of two texts."""
    if texts:
        refuse_options(context, "--infer", reason="with --texts, which skips unknown words")
    terms, inferred = _terms(store, [a, b], infer, vectors)
    word_vectors = store.vectors(vectors)
    value = word_vectors.text_similarity(a, b) if texts else word_vectors.similarity(*terms)
    _marked(out, Table(("a", "b", "similarity"), [(a, b, value)]), inferred)


@command("odd-one-out news.duckdb apple pear plum tractor")
def odd_one_out(
    store: Store,
    out: Output,
    words: Annotated[list[str], Argument(metavar="WORD...")],
    vectors: VectorsName = None,
) -> None:
    """Name the word that fits least with the others."""
    out.rows(("word",), [(store.vectors(vectors).odd_one_out(words),)])


@command("rank news.duckdb cat dog")
def rank(store: Store, out: Output, a: str, b: str, vectors: VectorsName = None) -> None:
    """Give the place of B among the neighbours of A."""
    out.rows(("a", "b", "rank"), [(a, b, store.vectors(vectors).rank(a, b))])


@command('embed news.duckdb "the moons of Jupiter" --json')
def embed(
    store: Store,
    out: Output,
    texts: Annotated[list[str], Argument(metavar="TEXT...")],
    weighting: TextWeighting = "frequency",
    vectors: VectorsName = None,
) -> None:
    """Give each text's vector."""
    word_vectors = store.vectors(vectors)
    out.rows(
        ("text", "vector"),
        [(text, word_vectors.text_vector(text, weighting).tolist()) for text in texts],
    )


@command('search news.duckdb "late delivery" --where "year >= 2020"')
def search(
    store: Store,
    out: Output,
    text: Annotated[
        str | None, Argument(help='Words, and "quoted phrases" that must match.')
    ] = None,
    k: Top = 10,
    like: Annotated[
        str | None, Option(metavar="ID", help="Find documents like this one instead.")
    ] = None,
    where: Where = None,
    ranking: Annotated[
        str, Option(metavar="hybrid|words|vectors", help="Both halves, or one alone.")
    ] = "hybrid",
    vectors: VectorsName = None,
) -> None:
    """Find the best documents for a text, by its words and their vectors."""
    hits = store.search(text, k, like=like, where=where, ranking=ranking, vectors=vectors)
    for sentence in hits.notices:
        notice(sentence)
    if not out.for_people:
        return out.table(hits)
    return show_hits(hits)


def show_hits(hits: Table[Any]) -> None:
    for hit in hits:
        details = "  ".join(f"{key}={value!s:.40}" for key, value in list(hit.metadata.items())[:4])
        say(" ".join(f"{hit.score:.3f} {hit.id} {details}".split()))
        say(hit.marked(), 6)
    if not hits:
        notice("No document matches.")


@command('sql news.duckdb "FROM pmi WHERE word = ? ORDER BY weight DESC LIMIT 5" -p planet')
def sql(
    store: Store,
    out: Output,
    query: str,
    parameters: Annotated[
        list[str] | None,
        Option(
            "--param", "-p", metavar="VALUE", help="For each ? in turn, or NAME=VALUE for $NAME."
        ),
    ] = None,
    write: Annotated[
        bool, Option("--write", help="Allow changes, such as tables of your own.")
    ] = False,
    allow_files: Annotated[
        bool, Option("--allow-files", help="Allow reading and writing other files.")
    ] = False,
) -> None:
    """Run SQL on the store."""
    values: Any = parameters
    pairs = [parameter.partition("=") for parameter in parameters or ()]
    if pairs and all(
        mark and name.isidentifier() and f"${name}" in query for name, mark, _ in pairs
    ):
        values = {}
        for name, _, value in pairs:
            if name in values:
                raise UsageError(f"--param gives ${name} twice, and only one can apply.")
            values[name] = value
    rows = store.sql(query, values, write=write, allow_files=allow_files)
    if out.for_people and rows.columns[-1:] == ("explain_value",):
        say("\n".join(row[-1] for row in rows))
    else:
        out.table(rows)


@command("export news.duckdb vectors.bin")
def export(
    store: Store,
    out: Output,
    context: Context,
    path: Annotated[
        str, Argument(help=".txt, .vec, .bin, .glove, .parquet, .npz, .npy or .duckdb")
    ],
    format: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="word2vec, word2vec-binary, glove, parquet, numpy, projector, duckdb or synonyms.",
        ),
    ] = None,
    limit: Annotated[int | None, Option(min=1, help="Only the most frequent words.")] = None,
    spaces: Annotated[
        str | None,
        Option(metavar="TEXT", help="What replaces white space within words, such as _."),
    ] = None,
    schema: Annotated[
        str | None, Option(help="duckdb: where the tables go. Default: embedstore.")
    ] = None,
    k: Annotated[
        int | None, Option("-k", min=1, help="Neighbours per word. duckdb: 10; synonyms: 20.")
    ] = None,
    min_similarity: Annotated[float | None, Option(help="synonyms: the lowest cosine.")] = None,
    min_count: Annotated[int | None, Option(help="synonyms: the lowest count; 20.")] = None,
    reviewed: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="synonyms: export the rows that it accepts. Can repeat."),
    ] = None,
    reject: Annotated[
        str | None,
        Option(metavar="FILE", help="synonyms: words, or pairs with a comma, to leave out."),
    ] = None,
    review: Annotated[
        bool, Option("--review", help="synonyms: list the scored candidates, and write nothing.")
    ] = False,
    vectors: VectorsName = None,
) -> None:
    """Write the vectors for other programs."""
    from embedstore import export as formats
    from embedstore.export.synonyms import ruled_synonyms

    given: dict[str, Any] = {"k": k, "min_similarity": min_similarity, "min_count": min_count}
    given["reviewed"] = reviewed or None
    given["reject"] = None if reject is None else read_lines(reject)
    rules: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if review:
        # Synonyms go in a .txt file too, so that extension does not say that word2vec is meant.
        if format is None and not path.lower().endswith(".txt"):
            format = formats.format_of(path)
        if format not in (None, "synonyms"):
            raise UsageError(f"--review has no effect on {format}: it is for --format synonyms.")
        refuse_options(context, "--schema", reason="with --review: it is for --format duckdb")
        return out.table(ruled_synonyms(store, vectors, limit, **rules))
    done = formats.export(
        store, path, format, vectors=vectors, limit=limit, spaces=spaces, schema=schema, **rules
    )
    what = counted(done.rows, "pair" if done.format == "synonyms" else "vector")
    return out.report(vars(done), f"Wrote {what} to {', '.join(done.paths)} ({done.format}).")


def _scope(among: str | None, where: str | None, vectors: str | None) -> dict[str, Any]:
    """The keywords that say which words may be answers."""
    listed = None if among is None else read_lines(among)
    return {"among": listed, "where": where, "vectors": vectors}


def _terms(
    store: Store, words: list[str], infer: bool, vectors: str | None
) -> tuple[list[Any], bool]:
    """The words, with inferred vectors for those that have none; and whether there are any."""
    terms: list[Any] = list(words)
    for at, word in enumerate(words if infer else ()):
        if (found := store.infer(word, vectors=vectors)).source != "table":
            notice(f'The vector of "{found.word}" is inferred from its {found.source}.')
            terms[at] = found.vector
    return terms, not all(isinstance(term, str) for term in terms)


def labelled(store: Store, table: Table[Any]) -> Table[Any]:
    """With a column `label`, if the store has names for its items."""
    return _with_labels(table, store.labels(row.word for row in table))


def _with_labels(table: Table[Any], names: dict[str, str] | None) -> Table[Any]:
    if names is None:
        return table
    rows = [(*row, names.get(each.word)) for row, each in zip(table.values(), table, strict=True)]
    return Table((*table.columns, "label"), rows)


def _marked(out: Output, table: Table[Any], inferred: bool) -> None:
    if inferred and not out.for_people:
        table = Table((*table.columns, "inferred"), [(*row, True) for row in table])
    out.table(table)


def _numbers(text: str) -> list[float]:
    try:
        return [float(number) for number in text.strip("[] ").split(",")]
    except ValueError as error:
        raise UsageError(f"--vector takes numbers with commas between them: {error}.") from error

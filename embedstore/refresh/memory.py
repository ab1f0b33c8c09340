"""Say before a refresh starts whether it fits in the memory limit."""

from embedstore.numeric.resources import PROGRAM_BYTES, Resources, too_much
from embedstore.settings import RefreshSettings
from embedstore.settings.refreshing import NEED_DOCUMENTS
from embedstore.storage import counts
from embedstore.storage.connection import Connection

_CANDIDATE_COUNTS = (10, 20, 50, 100, 200, 500, 1000, 10_000)


def require_memory(connection: Connection, settings: RefreshSettings, resources: Resources) -> None:
    sizes = counts.sizes(connection)
    stored = sizes.pairs + sizes.recent_pairs
    if _needed(connection, settings, settings.min_count, stored) <= resources.memory:
        return  # even if every stored pair were kept

    def needed(min_count: int) -> float:
        if settings.is_incremental:  # only the leading block is held
            query = f"SELECT count FROM unigrams ORDER BY count DESC OFFSET {settings.basis_words}"
            least = max(min_count, (connection.value(f"{query} LIMIT 1") or 0) + 1)
        else:
            least = min_count
        [pairs] = connection.first("refresh/kept_pairs", {"min_count": least})
        return _needed(connection, settings, min_count, pairs)

    if (now := needed(settings.min_count)) <= resources.memory:
        return
    higher = (count for count in _CANDIDATE_COUNTS if count > settings.min_count)
    enough = next((count for count in higher if needed(count) <= resources.memory), None)
    advice = f"--min-count {enough} would fit" if enough else "a higher --min-count needs less"
    advice += ", and so may a lower --dim or --basis-words"
    raise too_much("This refresh", now, resources, advice)


def _needed(connection: Connection, settings: RefreshSettings, min_count: int, pairs: int) -> float:
    """Bytes at the highest peak: as the matrix is built or used, or as documents get vectors."""
    query = "SELECT count(*) FILTER (count >= ?), coalesce(sum(count), 0) FROM unigrams"
    words, tokens = connection.execute(query, [min_count]).fetchall()[0]
    symmetric = connection.info().settings.symmetric
    cells = pairs * (2 if symmetric else 1)
    basis = min(words, settings.basis_words) * (settings.dim + 40) * 4
    building = cells * (8 if symmetric else 40)
    using = cells * (10 if symmetric and settings.smoothing == 1 else 26) + 8 * basis
    if settings.method == "hellinger" or settings.solver == "exact":
        using += cells * 16
    if settings.method in NEED_DOCUMENTS:
        building = tokens * 32 + (cells * 80 if settings.method == "hal" else 0)
    if not settings.is_incremental:
        copies = 3.5 if settings.method in NEED_DOCUMENTS else 9
        using += cells * 24 + copies * words * settings.dim * 4
    if settings.prior:  # which is taken to be as wide as the set, and is held at half precision
        blended = basis if settings.is_incremental else words * settings.dim * 4
        using += words * settings.dim * 8 + 4 * blended
    saving = words * settings.dim * 4 * 1.5 if settings.documents else 0
    return float(PROGRAM_BYTES + max(building, using, saving))

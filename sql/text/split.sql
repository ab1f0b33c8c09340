-- The matches of the token pattern that are neither empty nor too long.
list_filter(regexp_extract_all(_store.normalize(text), {pattern}, 0, {flags}), lambda token: {fits})

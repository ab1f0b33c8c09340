-- End every token with a mark, then take the longest phrase at each place, or else one token.
list_transform(
    regexp_extract_all(array_to_string({tokens}, chr(31)) || chr(31), {pattern}),
    lambda phrase: replace(rtrim(phrase, chr(31)), chr(31), ' ')
)

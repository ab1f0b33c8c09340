"""English function words. Words that also carry content (bill, will, may, can, us) stay out."""

_ARTICLES = "a an the this that these those each every either neither some any all both such"
_PRONOUNS = """i me my myself we our ours ourselves you your yours yourself yourselves he him his
    himself she her hers herself it its itself they them their theirs themselves who whom whose
    which what"""
_PREPOSITIONS = """about above across after against along among around at before behind below
    between by down during for from in into of off on onto out over through to toward towards
    under until up upon with within without"""
_CONJUNCTIONS = "and or but nor so yet if because although though while whether than as"
_AUXILIARIES = """am is are was were be been being have has had having do does did doing would
    should could shall"""
_ADVERBS = "not no here there when where why how then too very also just only again"
_CONTRACTIONS = """i'm i've i'd i'll you're you've you'd you'll he's he'd he'll she's she'd she'll
    it's we're we've we'd we'll they're they've they'd they'll that's there's isn't aren't wasn't
    weren't don't doesn't didn't hasn't haven't hadn't won't wouldn't can't couldn't shouldn't"""

_ALL = [_ARTICLES, _PRONOUNS, _PREPOSITIONS, _CONJUNCTIONS, _AUXILIARIES, _ADVERBS, _CONTRACTIONS]
ENGLISH = tuple(sorted(" ".join(_ALL).split()))

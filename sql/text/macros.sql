-- The one tokeniser. A store keeps these macros, and Python runs the same ones.

-- A word or a text as the corpus spells it.
CREATE OR REPLACE MACRO _store.normalize(text) AS
{normalized};

-- A text without boilerplate and markup.
CREATE OR REPLACE MACRO _store.clean(text) AS
{cleaned};

-- The tokens of a clean text, before phrases and stop words.
CREATE OR REPLACE MACRO _store.split(text) AS
{split};

CREATE OR REPLACE MACRO tokenize(text) AS
{tokens};

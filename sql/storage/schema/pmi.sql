-- The one definition of PMI. The weights may be in any unit.
CREATE OR REPLACE MACRO _store.pmi_of(weight, word_total, context_total, total) AS
ln(weight::DOUBLE * total::DOUBLE / (word_total::DOUBLE * context_total::DOUBLE));

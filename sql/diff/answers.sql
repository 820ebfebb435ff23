-- Each system's verdicts on the claims that $a and $b both test, in the same words.
WITH answered AS (FROM predictions JOIN claims USING (snapshot, claim_id) WHERE repeat = 1)
SELECT
    system, a.label AS label_a, b.label AS label_b, a.verdict AS verdict_a, b.verdict AS verdict_b,
    'error' IN (a.outcome, b.outcome) AS failed
FROM (FROM answered WHERE snapshot = $a) AS a
JOIN (FROM answered WHERE snapshot = $b) AS b USING (claim_id, text, system)
ORDER BY system, claim_id

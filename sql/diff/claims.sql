-- The claims that differ between $a and $b. For one that a side lacks, `detail` is what became of its item there.
WITH a AS (FROM claims WHERE snapshot = $a), b AS (FROM claims WHERE snapshot = $b),
changed AS (
    SELECT
        CASE
            WHEN a.label IS NULL THEN 'added' WHEN b.label IS NULL THEN 'removed'
            WHEN a.text <> b.text THEN 'reworded' ELSE 'relabelled'
        END AS change,
        CASE WHEN a.label IS NULL THEN $a WHEN b.label IS NULL THEN $b END AS snapshot,
        claim_id, coalesce(b.item_id, a.item_id) AS item_id, coalesce(b.language, a.language) AS language,
        a.label AS label_a, b.label AS label_b, coalesce(b.text, a.text) AS text
    FROM a FULL JOIN b USING (claim_id)
    WHERE a.label IS DISTINCT FROM b.label OR a.text <> b.text
),
fates AS (
    SELECT snapshot, item_id, arg_min(fate, weight) AS fate
    FROM (
        SELECT snapshot, item_id, 'its item gave other claims' AS fate, 1 AS weight FROM claims
        UNION ALL SELECT snapshot, item_id, reason, 2 FROM dropped
        UNION ALL SELECT snapshot, item_id, 'failed', 3 FROM failures
        UNION ALL SELECT snapshot, item_id, 'not built', 4 FROM candidates
    )
    SEMI JOIN changed USING (snapshot, item_id)
    GROUP BY snapshot, item_id
)
SELECT
    change, claim_id, language, label_a, label_b,
    CASE WHEN snapshot IS NOT NULL THEN coalesce(fate, 'not in the archive') END AS detail, text
FROM changed LEFT JOIN fates USING (snapshot, item_id)
ORDER BY change, language, claim_id

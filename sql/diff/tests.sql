-- How many test claims $a and $b have, and share. New claims push older ones into the training set.
SELECT count(*) FILTER (in_a) AS a, count(*) FILTER (in_b) AS b, count(*) FILTER (in_a AND in_b) AS "both"
FROM (
    SELECT bool_or(snapshot = $a) AS in_a, bool_or(snapshot = $b) AS in_b
    FROM claims
    WHERE split = 'test'
    GROUP BY claim_id
)

-- How the claims were made, and who labelled them, the most frequent first.
SELECT method, list(labelled_by ORDER BY claims DESC, labelled_by) AS labellers, sum(claims)::BIGINT AS claims
FROM (SELECT method, labelled_by, count(*) AS claims FROM claims GROUP BY method, labelled_by)
GROUP BY method
ORDER BY claims DESC, method

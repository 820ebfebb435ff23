-- How the claims were made, and who labelled them.
SELECT method, labelled_by, count(*) AS claims
FROM claims
GROUP BY method, labelled_by
ORDER BY claims DESC, method, labelled_by

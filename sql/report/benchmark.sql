-- The claims of each language, by split and label.
SELECT
    language,
    count(*) AS claims,
    count(*) FILTER (split = 'train') AS train,
    count(*) FILTER (split = 'test') AS test,
    count(*) FILTER (split = 'test' AND label = 'supported') AS supported,
    count(*) FILTER (split = 'test' AND label = 'refuted') AS refuted,
    count(*) FILTER (split = 'test' AND label = 'nei') AS nei,
    count(*) FILTER (split = 'test' AND label = 'conflicting') AS conflicting
FROM claims
GROUP BY language
ORDER BY claims DESC, language

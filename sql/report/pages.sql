SELECT purpose, outcome, count(DISTINCT url) AS links FROM pages GROUP BY purpose, outcome ORDER BY purpose, links DESC, outcome

-- Each system of a sweep over `evidence_days`, by how many days after the claim its evidence ends.
SELECT
    snapshot, rtrim(regexp_replace(system, '([@+])evidence_days-[^+]*\+?', '\1'), '@+') AS sweep,
    coalesce((settings ->> 'evidence_days')::INT, 0) AS days, system, macro_f1, macro_f1_low, macro_f1_high
FROM leaderboard
JOIN systems USING (snapshot, system)
WHERE language = 'all' AND domain = 'all' AND subset = 'all' AND rank IS NOT NULL
    AND regexp_matches(system, '[@+]evidence_days-')

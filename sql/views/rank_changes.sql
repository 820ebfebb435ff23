-- Each system on all test claims, beside the controlled ones: those that are clean for every model.
SELECT
    snapshot, track, system, every.n, controlled.n AS n_controlled,
    every.macro_f1, controlled.macro_f1 AS macro_f1_controlled,
    every.rank, controlled.rank AS rank_controlled, every.rank - controlled.rank AS places_gained
FROM leaderboard AS every
JOIN leaderboard AS controlled USING (snapshot, track, system, language, domain)
WHERE language = 'all' AND domain = 'all' AND every.subset = 'all' AND controlled.subset = 'controlled'

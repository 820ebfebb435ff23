-- The systems of a sweep over prompts, ranked under each prompt, with how far their rank and score move.
WITH swept AS (
    SELECT
        snapshot, leaderboard.track, system, settings ->> 'prompt' AS prompt, macro_f1, macro_f1_low, macro_f1_high,
        rtrim(regexp_replace(system, '([@+])prompt-[^+]*\+?', '\1'), '@+') AS sweep
    FROM leaderboard
    JOIN systems USING (snapshot, system)
    WHERE language = 'all' AND domain = 'all' AND subset = 'all' AND rank IS NOT NULL
        AND regexp_matches(system, '[@+]prompt-')
),
ranked AS (
    -- Only under the prompts that every sweep has, since ranks among different rivals cannot be compared.
    SELECT *, rank() OVER (PARTITION BY snapshot, track, prompt ORDER BY round(macro_f1, 12) DESC) AS rank
    FROM swept
    QUALIFY count(*) OVER (PARTITION BY snapshot, track, prompt) = count(DISTINCT sweep) OVER (PARTITION BY snapshot, track)
)
SELECT
    snapshot, track, sweep, prompt, system, macro_f1, macro_f1_low, macro_f1_high, rank,
    min(rank) OVER own AS best_rank, max(rank) OVER own AS worst_rank,
    max(macro_f1) OVER own - min(macro_f1) OVER own AS macro_f1_range
FROM ranked
WINDOW own AS (PARTITION BY snapshot, track, sweep)

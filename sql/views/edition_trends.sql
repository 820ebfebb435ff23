-- Each system's change from one edition to the next, split into what the claims did to the others and what is its own.
WITH ordered AS (
    SELECT snapshot, lag(snapshot) OVER (ORDER BY created_at, snapshot) AS previous
    FROM editions WHERE origin = 'edition'
),
ranked AS (
    SELECT snapshot, leaderboard.track, system, macro_f1, served_models
    FROM leaderboard JOIN systems USING (snapshot, system)
    WHERE language = 'all' AND domain = 'all' AND subset = 'all' AND rank IS NOT NULL
        AND kind NOT IN ('majority', 'wording-only') AND NOT systems.self_reported
),
changes AS (
    SELECT
        ordered.snapshot, previous, now.track, now.system, before.macro_f1 AS macro_f1_before, now.macro_f1,
        now.macro_f1 - before.macro_f1 AS change, now.served_models <> before.served_models AS model_changed
    FROM ordered
    JOIN ranked AS now USING (snapshot)
    JOIN ranked AS before ON (before.snapshot, before.track, before.system) = (previous, now.track, now.system)
),
gaps AS (
    SELECT snapshot, unnest([system_a, system_b]) AS system, unnest([system_b, system_a]) AS peer, (high - low) / 2 AS reach
    FROM paired_tests WHERE language = 'all' AND domain = 'all' AND subset = 'all'
),
peers AS (
    -- The mean of the gaps' half-widths is at least that of their mean, so the interval errs on the wide side.
    SELECT
        own.snapshot, own.system, count(*) AS peers, avg(peer.change) AS change_of_claims,
        sqrt(avg(now.reach) ** 2 + avg(before.reach) ** 2) AS reach
    FROM changes AS own
    JOIN changes AS peer ON (peer.snapshot, peer.track) = (own.snapshot, own.track) AND peer.system <> own.system
    JOIN gaps AS now ON (now.snapshot, now.system, now.peer) = (own.snapshot, own.system, peer.system)
    JOIN gaps AS before ON (before.snapshot, before.system, before.peer) = (own.previous, own.system, peer.system)
    GROUP BY ALL
)
SELECT
    changes.*, coalesce(peers, 0) AS peers, change_of_claims, change - change_of_claims AS own_change,
    own_change - reach AS own_change_low, own_change + reach AS own_change_high
FROM changes LEFT JOIN peers USING (snapshot, system)

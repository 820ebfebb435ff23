-- Each FactISR system with its modules and settings, beside what they bring and what they cost.
WITH reflections AS (
    SELECT snapshot, system, count(*) FILTER (action = 'reflect') / count(DISTINCT claim_id) AS reflections_per_claim
    FROM traces
    GROUP BY snapshot, system
)
SELECT
    snapshot, leaderboard.track, model, system,
    (settings ->> 'augment')::BOOLEAN AS augment, (settings ->> 'reflect')::BOOLEAN AS reflect,
    (settings ->> 'k')::DOUBLE AS k, (settings ->> 'gamma')::DOUBLE AS gamma, (settings ->> 'top_k')::BIGINT AS top_k,
    macro_f1, macro_f1_low, macro_f1_high, ecs, hcpi, hcpi_low, hcpi_high,
    documents_per_claim, reflections_per_claim, tokens_per_claim, usd_per_claim
FROM leaderboard
JOIN systems USING (snapshot, system)
JOIN reflections USING (snapshot, system)
WHERE kind = 'factisr' AND language = 'all' AND domain = 'all' AND subset = 'all'

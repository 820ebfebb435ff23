-- One system's answer to one test claim, in one of its repeats.
SELECT * REPLACE (coalesce(repeat, 1) AS repeat) FROM parts.predictions

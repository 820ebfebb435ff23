-- Every note that is not a candidate, with the first rule that rejects it.
SELECT note_id AS item_id, reason FROM helpful WHERE reason IS NOT NULL
UNION ALL
SELECT note_id, CASE
    WHEN created_at IS NULL THEN 'undated'
    WHEN created_at < $since OR created_at > $until THEN 'outside_window'
    WHEN status IS NULL THEN 'no_status'
    ELSE 'not_helpful'
END
FROM (SELECT note_id, note_id::UBIGINT AS number, created_at FROM notes)
LEFT JOIN (SELECT note_id::UBIGINT AS number, status = 'CURRENTLY_RATED_HELPFUL' AS status FROM note_statuses)
    USING (number)
WHERE status IS NOT true

-- The notes that are rated helpful, each with the first rule that rejects it, or null.
WITH helpful AS (
    SELECT note_id, post_id, created_at, misleading, media_note, status_since, locked_status
    FROM notes JOIN note_statuses USING (note_id)
    WHERE status = 'CURRENTLY_RATED_HELPFUL'
),
judged AS (
    SELECT *, CASE
        WHEN created_at IS NULL THEN 'undated'
        WHEN created_at < $since OR created_at > $until THEN 'outside_window'
        WHEN NOT misleading THEN 'not_misleading'
        WHEN post_id = '-1' THEN 'post_deleted'
        WHEN locked_status = 'CURRENTLY_RATED_HELPFUL' THEN NULL
        WHEN $require_locked THEN 'status_not_locked'
        WHEN $min_status_days IS NOT NULL AND coalesce(
            status_since + to_days($min_status_days) > $archive_time, true
        ) THEN 'status_too_recent'
    END AS reason
    FROM helpful
)
SELECT note_id, post_id, coalesce(reason, CASE
    WHEN row_number() OVER (
        PARTITION BY post_id, reason IS NULL ORDER BY created_at DESC, note_id::UBIGINT DESC
    ) > 1 THEN 'newer_note_on_post'
    WHEN media_note AND NOT $keeps_media_notes THEN 'media_note'
END) AS reason
FROM judged

-- Every note in the archive, with its status. The status is null where the archive gives none.
SELECT
    snapshot, note_id, post_id, text, status, created_at,
    misleading, media_note, status_since, locked_status, collaborative
FROM parts.notes
LEFT JOIN parts.note_statuses USING (snapshot, note_id)

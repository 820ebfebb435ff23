-- How many notes count as too recent only because the age of their status is unknown.
SELECT count(*)
FROM helpful JOIN note_statuses USING (note_id)
WHERE reason = 'status_too_recent' AND status_since IS NULL

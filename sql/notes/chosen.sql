-- Every note on a candidate's post: all of those are kept from the systems.
SELECT chosen.note_id AS item_id, post_id, text, created_at AS date, notes.note_id = chosen.note_id AS is_candidate
FROM notes JOIN (SELECT note_id, post_id FROM helpful WHERE reason IS NULL) AS chosen USING (post_id)

-- The candidates, each with every note on its post: all of those are kept from the systems.
WITH chosen AS (SELECT note_id AS item_id, post_id FROM helpful WHERE reason IS NULL)
SELECT
    item_id,
    post_id,
    any_value(text) FILTER (note_id = item_id) AS text,
    any_value(created_at) FILTER (note_id = item_id) AS date,
    list_sort(list(text)) AS withheld
FROM notes JOIN chosen USING (post_id)
GROUP BY item_id, post_id
ORDER BY item_id

-- Every row that a stage left out, with the reason.
FROM parts.dropped
UNION ALL BY NAME
-- Derived, not stored, so that building one more domain rewrites no other slice.
SELECT snapshot, 'filtered_pairs' AS stage, item_id, 'domain_not_selected' AS reason, language, domain
FROM item_domains
ANTI JOIN filtered_pairs USING (snapshot, item_id)
ANTI JOIN failures USING (snapshot, item_id)
ANTI JOIN (FROM parts.dropped WHERE stage = 'filtered_pairs') USING (snapshot, item_id)

SELECT
    count(*) FILTER (twins > 0) AS with_twins,
    count(*) FILTER (first_seen < date) AS seen_earlier,
    count(*) FILTER (twin_of_test) AS left_out
FROM claims JOIN claim_clusters USING (snapshot, claim_id)

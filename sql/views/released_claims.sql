-- The claims to publish: without the training claims that are a test claim's twin. Needs `claim_clusters`.
SELECT claims.*, first_seen FROM claims JOIN claim_clusters USING (snapshot, claim_id) WHERE NOT twin_of_test

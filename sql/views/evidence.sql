-- The documents of each language's library. One that several domains' claims led to stands once.
SELECT DISTINCT ON (snapshot, language, evidence_id) * FROM parts.evidence

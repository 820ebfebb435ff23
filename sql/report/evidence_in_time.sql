SELECT * EXCLUDE system, sweep AS system, format('{:+} days', days) AS label FROM evidence_in_time ORDER BY days, sweep

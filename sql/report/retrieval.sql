FROM retrieval WHERE language = 'all' AND domain = 'all' ORDER BY retriever, with_dates

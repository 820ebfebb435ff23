"""Storage: immutable Parquet files, a manifest per snapshot, and DuckDB views over them."""

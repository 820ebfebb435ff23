"""The shape of what is stored: records, tables and fixed names."""

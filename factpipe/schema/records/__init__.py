"""One record per kind of row. Table schemas, validation and the view reference all derive from these.

Times are UTC and carry no zone, so that no reader's own zone can shift them.
"""

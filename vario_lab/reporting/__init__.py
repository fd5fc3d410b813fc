"""One analysis of a user's data, as text, tables and an HTML page."""

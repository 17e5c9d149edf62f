"""A project's SQLite database: tables, engine and migrations."""

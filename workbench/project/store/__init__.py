"""A project's folder and database: transactions, undo and backups."""

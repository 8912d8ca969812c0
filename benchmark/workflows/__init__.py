"""The file-to-file jobs behind the commands."""

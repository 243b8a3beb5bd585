"""Writing, recovering and reading bags."""

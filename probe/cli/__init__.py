"""The `probe` command: a module for each subcommand."""

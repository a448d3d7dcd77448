"""The command line. A subcommand NAME is `command` in the module NAME of this folder."""

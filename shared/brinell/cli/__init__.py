"""The `brinell` command. Each sub-command has a module, which loads only when it is run."""

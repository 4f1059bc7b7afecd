"""The labelled recordings as a set to train on: what is usable, what is held out, and what is still missing."""

"""Training and evaluation: from labelled recordings to a bundle with an honest score."""

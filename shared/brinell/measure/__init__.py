"""What is measured on a recording. Each measure is taken once, for detectors, the baseline and charts alike."""

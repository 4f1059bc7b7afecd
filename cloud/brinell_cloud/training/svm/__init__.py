"""The SVM side of training: GNDO picks features, MPA tunes (C, sigma), scikit-learn fits the result."""

"""The deep belief network of `fmd-dbn`, and its tuning by LMWOA."""

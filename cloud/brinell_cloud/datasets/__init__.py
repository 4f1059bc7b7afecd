"""Public data sets and folders of recordings, turned into manifests."""

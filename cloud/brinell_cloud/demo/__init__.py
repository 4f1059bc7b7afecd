"""The demo: the only part that joins the gateway and the cloud, and it does so as separate processes."""

"""Damaged bearings. `detect` joins the searches of three views of the envelope, and what leaves no lines."""

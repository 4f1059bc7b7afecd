"""Envelope analysis: the lines that each part of a bearing leaves in the envelope spectrum."""

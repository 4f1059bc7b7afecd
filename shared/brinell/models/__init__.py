"""Trained models: the bundle format, and inference with ONNX Runtime."""

"""The cloud side: training, the REST service and the demo."""

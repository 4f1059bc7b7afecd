"""`brinell compile`."""

from brinell.cli.main import new_app
from brinell.diagnosis.warmup import warm_up

app = new_app()


@app.command()
def compile() -> None:
    """Compile the signal kernels for this machine and cache them. Otherwise first use does it."""
    warm_up(every_method=True)

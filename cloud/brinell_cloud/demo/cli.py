"""`brinell demo`."""

import signal
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from brinell.cli.main import complain, new_app
from brinell.diagnosis.warmup import warm_up
from brinell_cloud.demo.loop import run_loop
from brinell_cloud.demo.plant import build_plant, keep_running
from brinell_cloud.demo.stack import StepError, running_stack
from brinell_cloud.demo.steps import step
from brinell_cloud.demo.story import tell_story
from brinell_cloud.training.examples import load_examples

app = new_app()


@app.command()
def demo(
    data: Annotated[
        Path | None, typer.Option(metavar="MANIFEST", help="Real recordings instead of simulated ones.")
    ] = None,
    stop: Annotated[
        bool, typer.Option("--exit", help="Stop after one full loop; exit 1 if a step or a diagnosis is wrong.")
    ] = False,
    port: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=65535, help="The console's. By default a free one.")
    ] = None,
) -> None:
    """Run broker, cloud and gateway on this machine, show the whole loop, then serve the console. Nothing is kept."""
    examples = load_examples(data) if data else None
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1 if stop else 0))
    warm_up(every_method=True)  # Once here, rather than in three processes side by side.
    try:
        with tempfile.TemporaryDirectory(prefix="brinell-demo-") as folder, running_stack(Path(folder), port) as stack:
            step("Start the parts, on loopback only")
            print(f"Broker: {stack.start_broker()}\nModel registry: {stack.start_redis()}", flush=True)
            token = stack.start_cloud()
            stack.start_agent()
            print(f"Cloud service at {stack.url}, with SQLite and one training worker\nGateway agent: connected")
            if examples:
                run_loop(stack, examples)
            else:
                tell_story(stack)
            if stop:
                print("\nThe loop is complete.")
                return
            step("Play two weeks of a small plant, in which several machines go wrong")
            build_plant(stack)
            print(f"\nOpen the console. Ctrl-C stops everything.\n\n  {stack.url}/sign-in#{token}\n", flush=True)
            with suppress(KeyboardInterrupt):
                keep_running(stack)
    except StepError as error:
        complain(error)
        sys.exit(1)

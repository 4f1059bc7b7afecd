"""The root command: one table of sub-commands, and one place that turns an error into a message."""

import atexit
import gc
import os
import sys
from pathlib import Path

import typer

import brinell
from brinell import extras
from brinell.errors import BrinellError
from brinell.wording import as_flag, worded

# Name: module, the extra that it needs, and its line in the help.
COMMANDS = {
    "demo": ("brinell_cloud.demo.cli", "cloud", "Run the whole loop on this machine, then open the console."),
    "diagnose": ("brinell.cli.diagnose", None, "Diagnose recordings in files or folders."),
    "trend": ("brinell.cli.trend", None, "Follow one point's dated recordings: levels, alarms, time to act."),
    "bearings": ("brinell.cli.bearings", None, "Look bearings up by name or by order."),
    "train": ("brinell_cloud.cli.train", "cloud", "Train a model from a manifest of labelled recordings."),
    "evaluate": ("brinell_cloud.cli.evaluate", "cloud", "Score a method on data that it did not train on."),
    "data": ("brinell_cloud.cli.data", "cloud", "Download public recordings, or write a manifest for your own."),
    "inspect": ("brinell.cli.inspect", None, "Show what is in a model bundle."),
    "replay": ("brinell_edge.cli.replay", None, "Publish recordings over MQTT as a sensor would."),
    "simulate": ("brinell_edge.cli.simulate", None, "Publish a simulated machine over MQTT, or save it."),
    "edge": ("brinell_edge.cli.edge", None, "Run a gateway's agent, or check its settings."),
    "cloud": ("brinell_cloud.cli.cloud", "cloud", "Run and look after the cloud service."),
    "compile": ("brinell.cli.compile", None, "Compile the signal kernels now instead of on first use."),
}


def new_app(help: str | None = None) -> typer.Typer:
    # Typer's own tracebacks would print local variables, tokens among them.
    return typer.Typer(
        help=help, add_completion=False, pretty_exceptions_enable=False, no_args_is_help=help is not None
    )


def main() -> None:
    name = sys.argv[1] if len(sys.argv) > 1 else None
    try:
        if name in COMMANDS:
            _read_env_file()
            app = _load(name)
            _read_own_bearings()
            app(sys.argv[2:], prog_name=f"brinell {name}")
        elif name == "--version":
            print(f"brinell {extras.version()}")
        else:
            _overview()(prog_name="brinell")
    except BrinellError as error:
        complain(error)
        sys.exit(2)
    except OSError as error:  # A folder that is missing or read-only, a full disk, a port that is taken.
        complain(f"{error.filename}: {error.strerror}" if error.filename else error)
        sys.exit(2)


def complain(problem: object) -> None:
    print(f"error: {printable(worded(str(problem), as_flag))}", file=sys.stderr)


def mention(remark: str) -> None:
    print(printable(remark), file=sys.stderr)


def printable(text: str) -> str:
    """Names from files and messages must not steer the terminal."""
    return "".join(letter if letter.isprintable() or letter == "\n" else "?" for letter in text)


def _read_env_file() -> None:
    """So that a command which `docker compose exec` starts has the same secrets as the service beside it."""
    if path := os.environ.get("BRINELL_ENV_FILE"):
        for line in Path(path).read_text("utf-8-sig").splitlines():
            name, _, value = line.strip().partition("=")
            if name.startswith("BRINELL_") and not os.environ.get(name):
                os.environ[name] = value


def _read_own_bearings() -> None:
    if path := os.environ.get("BRINELL_BEARINGS"):
        brinell.load_bearings(path)


def _load(name: str) -> typer.Typer:
    """The libraries' objects live for ever. Collecting among them would take a quarter of a short command."""
    module, extra, _ = COMMANDS[name]
    gc.disable()
    app = extras.load(module, extra).app
    gc.freeze()
    gc.enable()
    atexit.register(gc.freeze)
    return app


def _overview() -> typer.Typer:
    app = new_app("Rolling-bearing diagnosis: which bearing is failing, in which part, and why it thinks so.")
    for name, (_, _, line) in COMMANDS.items():
        app.command(name, help=line)(lambda: None)
    return app

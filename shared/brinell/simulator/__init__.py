"""A simulated machine with a triaxial sensor, for the demo, for tests and for trying an installation."""

from brinell.simulator.machine import DEFAULT_BEARING, MODES, TRAITS, SimulatedMachine, Trait

__all__ = ["DEFAULT_BEARING", "MODES", "TRAITS", "SimulatedMachine", "Trait"]

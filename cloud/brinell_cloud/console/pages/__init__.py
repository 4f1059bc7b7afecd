"""The console's pages. They read through the same functions as the API, and their forms post to it."""

from brinell_cloud.console.pages import (
    alarms,
    audit,
    commissioning,
    gateways,
    models,
    people,
    plant,
    points,
    recordings,
    report,
)

# Commissioning stands before the plant, or `/machines/new` would be taken for a machine.
ROUTERS = [
    module.router
    for module in (commissioning, plant, points, alarms, report, recordings, models, gateways, people, audit)
]

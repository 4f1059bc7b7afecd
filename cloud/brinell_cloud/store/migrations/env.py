"""Run by Alembic, on the connection that `Database.migrate` hands over."""

from alembic import context

from brinell_cloud.store.tables import Row

context.configure(
    connection=context.config.attributes["connection"], target_metadata=Row.metadata, render_as_batch=True
)
context.run_migrations()

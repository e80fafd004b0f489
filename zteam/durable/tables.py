"""The tables. Free text is stored as JSON, which can hold a NUL or half an emoji where PostgreSQL's text cannot."""

import sqlalchemy as sa

VERSION = 4  # 3 is the same, with no confirmations or waits; 2 has no changes in `result` either, and 1 no `inputs`

metadata = sa.MetaData()
_Serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

versions = sa.Table("zteam_version", metadata, sa.Column("version", sa.Integer, primary_key=True))

runs = sa.Table(
    "zteam_runs",
    metadata,
    sa.Column("number", _Serial, primary_key=True),
    sa.Column("id", sa.Text, nullable=False, unique=True),
    sa.Column("salt", sa.Text, nullable=False),  # of idempotency keys, since another database may use the same id
    sa.Column("target", sa.Text, nullable=False),
    sa.Column("task", sa.Text, nullable=False),
    sa.Column("budget", sa.Text, nullable=False),
    sa.Column("status", sa.Text, nullable=False, index=True),
    # Raised whenever the run changes hands. Every write names it, so an earlier holder's writes find no row.
    sa.Column("attempt", sa.Integer, nullable=False),
    sa.Column("owner", sa.Text, nullable=False, default=""),
    sa.Column("deaths", sa.Integer, nullable=False, default=0),  # of its owners, since it last made progress
    sa.Column("steps_at_death", sa.Integer, nullable=False, default=0),
    sa.Column("result", sa.Text, nullable=False, default="null"),  # until the run ends, only its changes
    sa.Column("error", sa.Text, nullable=False, default='""'),
    sa.Column("created", sa.Double, nullable=False),
)

inputs = sa.Table(
    "zteam_inputs",
    metadata,
    sa.Column("run", sa.Text, primary_key=True),
    sa.Column("served", sa.Text, nullable=False),  # the model's name, if a server started the run
    sa.Column("context", sa.Text, nullable=False),
    sa.Column("session", sa.Text, nullable=False),
    sa.Column("history", sa.Text, nullable=False),
    sa.Column("images", sa.Text, nullable=False),
)

steps = sa.Table(
    "zteam_steps",
    metadata,
    sa.Column("number", _Serial, primary_key=True),
    sa.Column("run", sa.Text, nullable=False),
    sa.Column("key", sa.Text, nullable=False),  # a digest of the address
    sa.Column("line", sa.Text, nullable=False),  # as in a cassette
    sa.UniqueConstraint("run", "key"),
)

questions = sa.Table(
    "zteam_questions",
    metadata,
    sa.Column("number", _Serial, primary_key=True),
    sa.Column("run", sa.Text, nullable=False),
    sa.Column("key", sa.Text, nullable=False),  # a digest of the address and of what is asked
    sa.Column("asked", sa.Text, nullable=False),  # with its number in the run. Before version 4, `number` was that
    sa.Column("answer", sa.Text),
    sa.UniqueConstraint("run", "key"),
    sqlite_autoincrement=True,
)

"""`fingen score`."""

from typing import TYPE_CHECKING, Annotated

import typer

from fingen.cli import options as o
from fingen.cli.session import session
from fingen_models.errors import listed

if TYPE_CHECKING:
    from fingen.tasks.records.scoring import Scored

app = typer.Typer()


@app.command()
def score(
    generator: Annotated[
        str, typer.Argument(metavar="NAME[@ALIAS_OR_VERSION]", help="An sa-vae-cgan of records.")
    ],
    source: o.Target,
    out: o.OutFile = None,
    home: o.HomeFolder = None,
    json: o.Json = False,
) -> None:
    """Score new records: how likely each is to be counterfeit, and to be of each class."""
    with session(json) as terminal:
        from fingen.tasks.home import Home
        from fingen.tasks.records.scoring import score_file

        table = out and o.local_path(out, "--out")
        scored = score_file(generator, source, table, Home.at(home))
        terminal.show(scored, lambda: _show(scored))


def _show(scored: "Scored") -> None:
    from fingen.cli.terminal import printable

    print(f"{scored.generator} flagged {scored.flagged:,} of {scored.rows:,} rows as counterfeit.")
    print("About one genuine row in a hundred is flagged too.")
    if scored.likeliest:
        counts = listed(f"{name} ({count:,})" for name, count in scored.likeliest.items())
        print(printable(f"Rows by likeliest class: {counts}."))
    print(printable(f"Table      {scored.table}"))

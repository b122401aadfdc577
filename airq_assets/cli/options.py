"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ConfigArgument = Annotated[Path, typer.Argument(help="The region's airq.toml.", show_default=False)]
StoreOption = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The store. By default, store/ beside the config.")
]

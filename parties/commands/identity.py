"""`nearlink identity`."""

from typing import Annotated

import typer

from nearlink.parties.commands.party_options import FolderOption
from nearlink.parties.console import say


def identity(
    name: Annotated[str, typer.Argument(metavar="NAME", help="How the others will know you.")],
    directory: FolderOption,
) -> None:
    """Make a party's private key and certificate."""
    from nearlink.parties.storage.party_folder import PartyFolder

    folder = PartyFolder(directory)
    folder.create_identity(name)
    say(f"Keep {folder.key_file(name)} private.")
    say(f"Send {folder.certificate_file(name)} to whoever writes the plan.")

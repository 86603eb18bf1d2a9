"""The command that makes keys for links between hosts."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from enhstream.cli.console import say


def keygen(
    folder: Annotated[Path, Argument(metavar="DIR", help="The sender's keys. It is made if it is missing.")],
    client: Annotated[str, Option(metavar="NAME", help="The client to make keys for and allow.")] = "viewer",
) -> None:
    """Make keys for sending beyond this machine, or add a client to them."""
    from enhstream.stream.remote.keys import generate

    own = generate(folder.expanduser(), client)
    say(f"On the sender:  --set send.keys={folder}")
    say(f"For the client: copy {own} to its machine, and name the copy with --keys or receive.keys")

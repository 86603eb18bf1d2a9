"""The source that takes frames from a `send` stage."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import Field, PrivateAttr

from enhstream.errors import UserError
from enhstream.stream.frame import End, Frame, Stream
from enhstream.stream.remote.border import admit
from enhstream.stream.remote.endpoint import DEFAULT_ADDRESS, Endpoint
from enhstream.stream.remote.subscriber import Subscriber
from enhstream.stream.stage import Source

log = logging.getLogger("enhstream")


class Receive(Source):
    """Take frames from another pipeline's `send` stage, which may start later or restart."""

    on_demand = True

    address: str = Field(DEFAULT_ADDRESS, description="The sender: tcp://HOST:PORT or ipc://PATH.")
    keys: Path | None = Field(None, description="This client's folder from `enhstream keygen`.")
    insecure: bool = Field(False, description="Connect beyond this machine without keys, unencrypted.")
    layers: tuple[str, ...] = Field((), description="Layers that the stages below need from the sender.")
    styles: tuple[str, ...] | None = Field(
        None, description="Refuse a picture that the sender has drawn in any other style, or in none."
    )
    max_megabytes: int = Field(256, ge=1, le=4096, description="Reject frames that are larger once decoded.")

    _subscriber: Subscriber = PrivateAttr()

    @property
    def gives(self) -> tuple[str, ...]:
        return self.layers

    @property
    def rejected(self) -> int:
        """How many malformed or oversized messages were dropped."""
        return self._subscriber.rejections.count

    @property
    def trouble(self) -> str | None:
        return None if self._subscriber.connected else f"Waiting for {self.address}"

    def check(self, layers: set[str]) -> None:
        self._endpoint()

    def open(self) -> None:
        self._subscriber = Subscriber(self._endpoint(), self.max_megabytes << 20, self.stopping)

    def messages(self) -> Iterator[Stream | Frame | End]:
        log.info("Receiving from %s", self.address)
        for message in admit(self._subscriber.messages(), self._subscriber.rejections):
            if isinstance(message, Frame) and (missing := set(self.layers) - {"image", *message.layers}):
                raise UserError(
                    f"{self.address} sends no layer '{min(missing)}'. Add it to send.layers there"
                )
            if isinstance(message, Frame) and "picture" not in message.layers:
                # Or the bare image would pass for a blurred one.
                message = replace(message, info={k: v for k, v in message.info.items() if k != "rendered"})
            if isinstance(message, Frame) and self.styles and message.info.get("rendered") not in self.styles:
                raise UserError(
                    f"{self.address} sends a picture that may show the room. Start the sender with "
                    f"--render {self.styles[0]}, or add --set receive.styles=null to take it as it is"
                )
            yield _with_whole_ids(message) if isinstance(message, Frame) and "ids" in message else message

    def close(self) -> None:
        self._subscriber.close()
        if self.rejected:
            log.warning("messages rejected in all: %d", self.rejected)

    def _endpoint(self) -> Endpoint:
        return Endpoint.checked(self.address, self.keys, self.insecure, "receive")


def _with_whole_ids(frame: Frame) -> Frame:
    ids, high = frame["ids"].astype(np.uint16), frame.layers.get("ids_high")
    if high is not None and high.shape == ids.shape:
        ids |= high.astype(np.uint16) << 8
    return frame.only(frame.layers.keys() - {"ids_high"}).with_layers(ids=ids)

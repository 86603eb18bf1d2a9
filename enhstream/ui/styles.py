"""Draw the picture in the style that an address asks for, whatever the console shows."""

from enhstream.api.privacy import HIDING_STYLES
from enhstream.errors import UserError
from enhstream.stream.entry import Entry
from enhstream.stream.frame import Frame, Stream
from enhstream.stream.stage import Control, Stage

AS_CONSOLE = "console"
HIDING = (*HIDING_STYLES, "cutout")
"""A page can be transparent, as a camera cannot."""
OFFERED = (*HIDING, "overlay", "hide", AS_CONSOLE)


class Styles:
    def __init__(self, control: Control, renderer: str | None, for_call: bool) -> None:
        """`renderer` is the stage whose `style` is the console's. A call keeps the one that it began with."""
        self._control, self._renderer = control, renderer
        self._is_remote = control.config.source.kind == "receive"
        self._painters: dict[str, tuple[Entry, Stage]] = {}
        self._calls: str | None = None
        if for_call:
            is_ours = renderer and control.config[renderer].kind == "render"
            self._calls = control.stages[str(renderer)].style if is_ours else AS_CONSOLE  # type: ignore[attr-defined]

    def draw(self, frame: Frame, style: str | None, stream: Stream) -> Frame:
        """Without a style, in one that hides the room. Raises UserError if it cannot."""
        style = style or self._calls or self._hiding(frame)
        if style in (AS_CONSOLE, frame.info.get("rendered")):
            return frame
        if style not in OFFERED:
            raise UserError(f"There is no style '{style:.40}'. Choose from: {', '.join(OFFERED)}.")
        # The painter is not held to the declarations of the sink that got the frame.
        painter, frame = self._painter(style, stream), frame.only(frame.layers)
        if all(layer in frame for layer in painter.needs) and (drawn := painter.process(frame)):
            return drawn
        why = (
            f"Start the sender with --render {style}" if self._is_remote else "This pipeline finds no subject"
        )
        raise UserError(
            f"The picture cannot be shown as '{style}'. {why}; "
            f"?style={AS_CONSOLE} shows it as it is, with the room."
        )

    def close(self) -> None:
        for _, painter in self._painters.values():
            painter.close()

    def _hiding(self, frame: Frame) -> str:
        drawn = frame.info.get("rendered")
        if drawn == "hide":
            return "mask"  # a blurred room would show the subject
        # A plugin's picture is the user's own style, and where nothing is segmented there is no room to hide.
        is_own = not (drawn or self._is_remote) and ("picture" in frame.layers or "alpha" not in frame)
        return AS_CONSOLE if is_own or drawn in HIDING else HIDING[0]

    def _painter(self, style: str, stream: Stream) -> Stage:
        """A copy of the console's `render`, as that now stands."""
        own = self._control.config[self._renderer] if self._renderer else None
        entry = (own if own and own.kind == "render" else Entry("render", "render")).changed({"style": style})
        if self._painters.get(style, (None,))[0] != entry:
            if style in self._painters:
                self._painters.pop(style)[1].close()
            self._painters[style] = entry, entry.build()
            self._painters[style][1].begin(stream)
        return self._painters[style][1]

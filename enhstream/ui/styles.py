"""Draw the picture in the style that an address asks for, whatever the console shows."""

from enhstream.api.privacy import HIDING_STYLES
from enhstream.errors import UserError
from enhstream.stream.config import Config
from enhstream.stream.entry import Entry
from enhstream.stream.frame import Frame, Stream
from enhstream.stream.stage import Control
from enhstream.stream.walker import Walker

AS_CONSOLE = "console"
HIDING = (*HIDING_STYLES, "cutout")
"""A page can be transparent, as a camera cannot."""
OFFERED = (*HIDING, "overlay", "hide", AS_CONSOLE)


class Styles:
    def __init__(self, control: Control, renderer: str | None, for_call: bool) -> None:
        """`renderer` is the stage whose `style` is the console's. A call keeps the one that it began with."""
        self._control, self._renderer = control, renderer
        self._is_remote = control.config.source.kind == "receive"
        self._painters: dict[str, tuple[Entry, Walker]] = {}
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
        painter = self._painter(style, stream)
        if frame.layers.keys() >= {*painter.nodes["render"].stage.needs}:
            # A copy, since the sink's own frame refuses the names of layers that it has not declared.
            return painter.process(frame.only(frame.layers.keys())).frame
        why = (
            f"Start the sender with --render {style}" if self._is_remote else "This pipeline finds no subject"
        )
        raise UserError(
            f"The picture cannot be shown as '{style}'. {why}; "
            f"?style={AS_CONSOLE} shows it as it is, with the room."
        )

    def close(self) -> None:
        for _, painter in self._painters.values():
            painter.__exit__()

    def _hiding(self, frame: Frame) -> str:
        drawn = frame.info.get("rendered")
        if drawn == "hide":
            return "mask"  # a blurred room would show the subject
        # A plugin's picture is the user's own style, and where nothing is segmented there is no room to hide.
        is_own = not (drawn or self._is_remote) and ("picture" in frame.layers or "alpha" not in frame)
        return AS_CONSOLE if is_own or drawn in HIDING else HIDING[0]

    def _painter(self, style: str, stream: Stream) -> Walker:
        """A copy of the console's `render`, as that now stands."""
        own = self._control.config[self._renderer] if self._renderer else None
        values = own.values if own and own.kind == "render" else {}
        entry = Entry("render", "render", {**values, "style": style}, "capture")
        if self._painters.get(style, (None,))[0] != entry:
            if style in self._painters:
                self._painters.pop(style)[1].__exit__()
            self._painters[style] = (
                entry,
                Walker(Config((Entry("capture", "capture"), entry)), [entry]).__enter__(),
            )
            self._painters[style][1].walk(stream)
        return self._painters[style][1]

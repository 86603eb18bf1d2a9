"""The sink for measurements."""

from enhstream.stages.records import Records
from enhstream.stream.document import as_json
from enhstream.stream.frame import Frame


class Jsonl(Records):
    """Write one line of JSON for each frame: `stream`, `index`, `time`, `width`, `height` and `parts`.

    `parts` come from `measure`, and plugins' own values in `info` follow. Until the run is over, the file is
    NAME.partial.jsonl.
    """

    def record(self, frame: Frame) -> bytes:
        height, width = frame.image.shape[:2]
        line = {"stream": self._stream.name, "index": frame.index, "time": round(float(frame.time), 6)}
        line |= {"width": width, "height": height, "parts": frame.info.get("parts", [])}
        line |= {f"info.{key}" if key in line else key: value for key, value in frame.own_info.items()}
        return as_json(line) + b"\n"

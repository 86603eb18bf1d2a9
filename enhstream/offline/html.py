"""Pieces of a report: one page that needs no other file."""

from base64 import b64encode
from collections.abc import Iterable
from html import escape

from enhstream.offline.scoring import Score

_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 860px; margin: auto;
       padding: 1em; overflow-wrap: break-word }
table { display: block; overflow-x: auto; border-collapse: collapse; margin: 1em 0 }
th, td { text-align: left; padding: .2em 1em .2em 0; border-bottom: 1px solid #ddd }
img { max-width: 100% }
figure { display: inline-block; width: 410px; max-width: 100%; margin: 0 1em 1em 0; vertical-align: top }
figure img { width: 49%; margin-right: 1%; max-height: 200px; object-fit: contain }
figcaption { font-size: 14px }
pre { background: #f4f4f4; padding: 1em; overflow: auto }
</style>"""


def page(title: str, body: Iterable[str]) -> str:
    return "\n".join([_HEAD, text("title", title), *body, "</html>\n"])


def pair(before: Score, after: Score) -> str:
    pictures = image(before.preview or b"", "jpeg", "before") + image(after.preview or b"", "jpeg", "after")
    caption = text("figcaption", f"{before.name}: IoU {before.iou:.3f} → {after.iou:.3f}")
    return f"<figure>{pictures}{caption}</figure>"


def text(tag: str, words: object) -> str:
    return f"<{tag}>{escape(str(words))}</{tag}>"


def table(headings: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [[text("th", one) for one in headings], *([text("td", cell) for cell in row] for row in rows)]
    return f"<table>{''.join('<tr>' + ''.join(cells) + '</tr>' for cells in lines)}</table>"


def image(data: bytes, kind: str, description: str) -> str:
    return f'<img alt="{escape(description)}" src="data:image/{kind};base64,{b64encode(data).decode()}">'

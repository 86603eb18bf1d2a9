"""The README's table, from the figures that the other benchmarks have left in the docs."""

from benchmarks.pages import cell, publish

HEADING = ("", "enhstream", "Peer")


def rows() -> list[tuple[str, str, str]]:
    def people(title: str, column: str) -> tuple[str, str, str]:
        ours, *theirs = (
            cell("people", row, column).split()[0]
            for row in ("`people`", "MediaPipe, gen", "MediaPipe, land")
        )
        return title, ours, f"MediaPipe: {max(theirs, key=lambda text: float(text.rstrip('%')))}"

    def photographs(row: str, table: str = "stills") -> str:
        return " / ".join(cell(table, row, name).split()[0] for name in ("msra10k-val", "ecssd"))

    def speed(title: str, table: str, row: str, peer: str) -> tuple[str, str, str]:
        return title, cell(table, row, "Ours"), f"{peer}: {cell(table, row, 'Theirs')}"

    davis = cell("video", "The default", "davis").split()[0], cell("choices", "`guided`", "`davis`")
    return [
        people("Real talkers, mean IoU", "`talkers`"),
        people("Hard calls, composited", "`calls`"),
        people("A gloved arm, composited", "`gloves`"),
        people("Portraits", "`portraits`"),
        people("Empty rooms left empty", "Clean"),
        (
            "Photographs, unaided: MSRA10K / ECSSD",
            photographs("+ edges"),
            f"GrabCut: {photographs('From', 'grabcut')}",
        ),
        (
            "The same, given a box",
            photographs("The default, given"),
            f"GrabCut: {photographs('Given', 'grabcut')}",
        ),
        ("Eight DAVIS videos, unaided / from a first mask", " / ".join(davis), "–"),
        speed("A talker's 720p mask, CPU time", "calls", "The mask of a talker", "MediaPipe"),
        speed("The same while waving", "calls", "The mask of someone who waves", "MediaPipe"),
        speed("A blurred 720p call", "calls", "A blurred talker", "MediaPipe and OpenCV"),
        speed("A 400-pixel still", "pictures", "`guided`, 400", "GrabCut"),
        speed("An exact Normalized Cut at 50 pixels", "methods", "`ncut`", "scikit-learn"),
    ]


if __name__ == "__main__":
    publish("headlines", HEADING, rows())

"""Set text on the pages of a PDF, without rules. Lengths are in points, and y grows downwards."""

import math
from typing import NamedTuple


def width_of(text, size):
    """In Courier, with spaces half as wide as letters."""
    return (0.6 * len(text) - 0.3 * text.count(" ")) * size


class Text(NamedTuple):
    text: str
    x: float
    y: float
    size: float = 8
    angle: float = 0
    hidden: bool = False

    def drawn(self):
        cos, sin = math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))
        text = self.text.replace("(", r"\(").replace(")", r"\)")
        matrix = f"{cos:.4f} {sin:.4f} {-sin:.4f} {cos:.4f} {self.x:.2f} {842 - self.y:.2f}"
        return (
            f"BT /F {self.size} Tf {-0.3 * self.size:.2f} Tw {3 * self.hidden} Tr {matrix} Tm ({text}) Tj ET"
        )


def typeset(grid, x=40, y=150, *, size=6, angle=0, gap=1.0, align=0.5):
    """A table whose header is at `y`. `align` is 0 for flush left and 1 for flush right."""
    texts = []
    for across, column in enumerate(zip(*grid, strict=True)):
        turned = bool(angle and across)
        width = max(width_of(text, size) for text in column[turned:])
        for down, text in enumerate(column):
            if turned and not down:
                texts.append(Text(text, x + width / 2 + size / 4, y, size, angle))
            elif text:
                spare = (width - width_of(text, size)) * align * bool(across)
                texts.append(Text(text, x + spare, y + 1.5 * size * down, size))
        x += width + gap * size
    return sorted(texts, key=lambda each: each.y)


def sideways(texts):
    return [each._replace(x=each.y, y=800 - each.x, angle=each.angle + 90) for each in texts]


def pdf(*pages):
    """Each page is a list of texts, or None for a picture."""
    picture = "q 500 0 0 700 40 40 cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 80> EI Q"
    kids = " ".join(f"{4 + 2 * at} 0 R" for at in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 595 842] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Courier /Encoding /WinAnsiEncoding >>",
    ]
    for texts in pages:
        stream = picture if texts is None else "\n".join(each.drawn() for each in texts)
        resources = "/Resources << /Font << /F 3 0 R >> >>"
        objects.append(f"<< /Type /Page /Parent 2 0 R {resources} /Contents {len(objects) + 2} 0 R >>")
        objects.append(f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream")
    source, places = "%PDF-1.4\n", ""
    for number, each in enumerate(objects, 1):
        places += f"{len(source):010} 00000 n \n"
        source += f"{number} 0 obj\n{each}\nendobj\n"
    size = len(objects) + 1
    end = f"trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{len(source)}\n%%EOF\n"
    return f"{source}xref\n0 {size}\n0000000000 65535 f \n{places}{end}".encode("cp1252")

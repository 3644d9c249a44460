"""Small tables, laid out as text for terminals and as HTML for notebooks. Users' text stays text in both."""

import html
import re
import unicodedata
from dataclasses import dataclass, field

# Control characters, line separators, and the marks that reverse the direction of what follows.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_NUMBER = re.compile(r"-?[\d,.]+[%×]?|")
_BARS = "▁▂▃▄▅▆▇█"


def printable(text: str) -> str:
    """Text that cannot move the cursor, change colours or start a new line."""
    return UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def sparkline(values: list[float]) -> str:
    top = max(values, default=0) or 1
    return "".join(_BARS[round(value / top * (len(_BARS) - 1))] for value in values)


@dataclass(frozen=True)
class Table:
    title: str = ""
    header: list[str] = field(default_factory=list)  # with none, the first column names the rows
    rows: list[list[str]] = field(default_factory=list)
    note: str = ""

    def text(self, width: int | None = None, styled: bool = False) -> str:
        """Given a width, the last column is wrapped to fit it."""

        def style(code: int, text: str) -> str:
            return f"\x1b[{code}m{text}\x1b[0m" if styled and text else text

        rows = [list(map(printable, row)) for row in ([self.header] if self.header and self.rows else []) + self.rows]
        columns = list(zip(*rows, strict=True))
        widths = [max(map(_width, column)) for column in columns]
        numeric = [bool(self.header) and all(map(_NUMBER.fullmatch, column[1:])) for column in columns]
        indent = sum(widths[:-1]) + 2 * len(widths)
        lines = [style(1, printable(self.title))] if self.title else []
        for number, row in enumerate(rows):
            cells = [_padded(*cell) for cell in zip(row, widths, numeric, strict=True)]
            if width and not numeric[-1]:
                cells[-1] = ("\n" + " " * indent).join(_wrapped(row[-1], max(width - indent, 30)))
            if not self.header:
                cells[0] = style(2, cells[0])
            line = "  ".join(["", *cells]).rstrip(" ")
            lines.append(style(2, line) if self.header and number == 0 else line)
        return "\n".join(lines + ([style(2, printable(self.note))] if self.note else []))

    def html(self) -> str:
        def cells(tag: str, texts: list[str]) -> str:
            return "".join(
                f'<{tag} style="text-align:{"right" if _NUMBER.fullmatch(text) else "left"}">{_escaped(text)}</{tag}>'
                for text in texts
            )

        rows = [cells("th", self.header)] * bool(self.header) + [cells("td", row) for row in self.rows]
        table = f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>" if self.rows else ""
        title, note = f"<p><b>{_escaped(self.title)}</b></p>", f"<p><small>{_escaped(self.note)}</small></p>"
        # The class keeps a notebook from reading dollar signs as mathematics.
        body = title * bool(self.title) + table + note * bool(self.note)
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def _escaped(text: str) -> str:
    return html.escape(printable(text))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def _padded(text: str, width: int, right: bool) -> str:
    space = " " * (width - _width(text))
    return space + text if right else text + space


def _wrapped(text: str, width: int) -> list[str]:
    lines, used = [""], 0
    for word in re.findall(r"[^ ]+ *", text):
        if used and used + _width(word.rstrip()) > width:
            lines[-1:], used = [lines[-1].rstrip(), ""], 0
        lines[-1] += word
        used += _width(word)
    return lines

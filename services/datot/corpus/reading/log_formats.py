"""The layouts of access logs' lines: the usual ones, and those that nginx and Apache format strings describe."""

import re
from dataclasses import dataclass
from statistics import mode
from typing import Self

from datot.corpus.reading.columns import HEADER_ROWS, header_score, plain
from datot.corpus.times import readings
from datot.errors import InputError
from datot.options import SourceOptions

_COMMON = '$remote_addr $ident $remote_user [$time_local] "$request" $status $bytes'
_COMBINED = _COMMON + ' "$http_referer" "$http_user_agent" "$http_x_forwarded_for"'
_SQUID = "$time $elapsed $remote_addr $status $bytes $method $url $remote_user"
_REQUEST = r' \S+ (\S+|(?!(\S+ ){0,8}- \S+ \[).+?) \[\d\d/\w{3}/\d{4}:[^]]*\] ".*" (\d{3}|-) '
# A name, what a line looks like, its format, and the last field that every line must have.
_USUAL = [
    ("vhost_combined", r"[\w.-]+(:\d+)? [\da-f]*[.:][\w.:]+" + _REQUEST, "$vhost " + _COMBINED, "status"),
    ("combined", r"\S+(, \S+)*" + _REQUEST, _COMBINED, "status"),
    ("squid", r"\d{9,10}\.\d+ +-?\d+ \S+ \w+/\d{3} ", _SQUID, "url"),
]
# What syslog, Kubernetes or Docker Compose puts before each line.
_PREFIXED = re.compile(r"((?:\S+ +){1,8}?)[\da-f]*[.:][\da-f.:]+ - \S+ \[\d\d/\w{3}/\d{4}:")
_APACHE_FIELDS = {
    **{"a": "remote_addr", "h": "remote_host", "u": "remote_user", "t": "time_local", "r": "request", "s": "status"},
    **{"U": "uri", "q": "query_string", "v": "server_name", "V": "http_host", "m": "method"},
}
_DIRECTIVE = re.compile(r"\$\{(\w+)\}|\$(\w+)|%[<>!,\d]*(?:\{([^}]*)\})?[<>]?(\^\w\w|[a-zA-Z%])")
_VISIT = re.compile(
    r"(?:[^\t]*(?=\t)|\S+)(\t| +)([^\t]{1,40}?(?:\t\d[^\t]{1,20})??)(\t| +)"
    r"(?:[a-z]+://|/|[^\s/]+\.[^\W\d]{2,}(?:[/?:\s]|$))",
    re.IGNORECASE,
)
VISITS_HEADER = re.compile(r"\W*user(\W?_?id)?\s+(time(stamp)?|date(\s*time)?)\s+url(\s+etc\W*)?\s*", re.IGNORECASE)


@dataclass(frozen=True)
class LogFormat:
    """A line is `literals[0]`, `fields[0]`, `literals[1]` and so on. Neighbouring fields of one name are one value."""

    name: str
    fields: tuple[str, ...]
    literals: tuple[str, ...]
    required: int  # So many fields are in every line.

    @classmethod
    def parse(cls, name: str, template: str, last_required: str | None = None) -> Self:
        fields: list[str] = []
        literals, position = [""], 0
        for found in _DIRECTIVE.finditer(template):
            literals[-1] += template[position : found.start()]
            position = found.end()
            for before, field, after in _fields_of(found):
                literals[-1] += before
                if field and fields and not literals[-1]:  # Nothing parts the two, as in $uri$is_args$args.
                    fields[-1] = "url" if field in ("uri", "request_uri") or fields[-1] == "uri" else fields[-1]
                elif field:
                    fields.append(field)
                    literals.append("")
                literals[-1] += after
        literals[-1] += template[position:]
        required = fields.index(last_required) + 1 if last_required else len(fields)
        return cls(name, tuple(fields), tuple(literals), required)

    @classmethod
    def w3c(cls, directive: str, separator: str) -> Self:
        """The format that a "#Fields:" line declares."""
        fields = tuple(directive.partition(":")[2].split())
        return cls("W3C extended", fields, ("", *[separator] * (len(fields) - 1), ""), len(fields))


def _fields_of(directive: re.Match[str]) -> list[tuple[str, str, str]]:
    """The fields that a directive writes, under nginx's names, each with the text before and after it."""
    braced, bare, argument, letter = directive.groups()
    if not letter:
        return [("", braced or bare, "")]
    if letter == "%":
        return [("%", "", "")]
    if letter == "t" and argument is None:
        return [("[", "time_local", "]")]
    if letter == "t":
        if argument.endswith("_frac"):
            return [("", "time", "")]
        return [(" " * bool(place), "time", "") for place in range(len(argument.split()))]
    if argument and letter in "iC":
        return [("", f"{'http' if letter == 'i' else 'cookie'}_{argument.lower().replace('-', '_')}", "")]
    if argument and letter in "ne":
        return [("", argument, "")]
    return [("", _APACHE_FIELDS.get(letter, f"%{letter}"), "")]


def given_format(text: str) -> LogFormat:
    """A format by its name, by its format string, or by the whole directive from a server's configuration."""
    text = text.strip()
    for name, _, template, last in _USUAL:
        if text.replace("common", "combined") == name:
            return LogFormat.parse(name, template, last)
    if text.startswith(("log_format", "LogFormat", "'")):
        quoted = re.findall(r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)\"""", text)
        text = "".join(single + double for single, double in quoted)
    log_format = LogFormat.parse("your format", text.replace('\\"', '"').replace("\\t", "\t"))
    if not {"request", "requesturi", "uri", "url"} & set(map(plain, log_format.fields)):
        raise InputError(
            "log_format must be common, combined, vhost_combined, squid, or a format string of nginx or Apache "
            "that has the URL: $request, $request_uri, $uri, %r or %U"
        )
    return log_format


def detect_format(sample: str, options: SourceOptions) -> LogFormat | None:
    """The format of most of the first lines, if they are a log's."""
    if options.log_format:
        return given_format(options.log_format)
    lines = [line[:4000] for line in sample.split("\n", HEADER_ROWS)[:HEADER_ROWS] if re.search(r"\w", line)]
    for line in lines:
        if line.startswith("#Fields:"):
            return LogFormat.w3c(line, " ")
    lines = [line for line in lines if not line.startswith(("#", "```")) and not VISITS_HEADER.fullmatch(line)]
    for name, looks, template, last in _USUAL:
        if lines and 2 * sum(bool(re.match(looks, line)) for line in lines) >= len(lines):
            return LogFormat.parse(name, template, last)
    prefixes = [len(found[1].split()) for line in lines if (found := _PREFIXED.match(line))]
    if prefixes and 2 * len(prefixes) >= len(lines):
        return LogFormat.parse("combined, after a prefix", "$prefix " * mode(prefixes) + _COMBINED, "status")
    return _visits_format(lines, options)


def _visits_format(lines: list[str], options: SourceOptions) -> LogFormat | None:
    """User, time, URL and anything else, parted by tabs or spaces. A table with its own header is not this."""
    visits = [found for line in lines if (found := _VISIT.match(line.strip(" "))) and readings(found[2])]
    if not visits or 2 * len(visits) < len(lines) or any(header_score(line.split("\t"), options) for line in lines):
        return None
    after_user, time, after_time = visits[0].groups()
    inside = re.findall(r"\t" if after_time == "\t" else r"\t| +", time)
    literals = ("", *(gap[0] for gap in (after_user, *inside, after_time)), "")
    fields = ("user", *["time"] * (len(inside) + 1), "url")
    return LogFormat("user, time, URL", fields, literals, len(fields))

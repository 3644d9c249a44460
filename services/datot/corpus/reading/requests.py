"""Rows with URLs as page views: their whole URLs, their visitors, and the requests that are left out."""

import re
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datot.arrays import Array
from datot.corpus.names import SHORTEST_KEY, hashed
from datot.corpus.reading.cells import distinct, either, holds, joined, lengths, matches, select, spans, texts_of
from datot.corpus.reading.columns import is_forwarded, plain
from datot.corpus.reading.rows import Reading, Rows
from datot.corpus.reading.tally import EMPTY, FEW_ADDRESSES, Tally
from datot.text.columns import to_column, to_mask, to_strings

_FAILED = r"^\s*(\w+/)?([4-9]\d\d|000)\b"  # Squid writes TCP_MISS/404.
_STATIC_EXTENSIONS = "css|m?js|map|png|jpe?g|gif|ico|svgz?|webp|avif|bmp|xbm|woff2?|[ot]tf|eot|swf|wasm|webmanifest|m4s"
_STATIC = rf"(?i)^([a-z]+://[^/?#]*|[^/?#:]*(:\d+)?)/(([^?#]*[^?#/]\.({_STATIC_EXTENSIONS}))|robots\.txt)([?#;].*)?$"
_ROBOT = re.compile(
    r"(?<!cu)bot(?![a-z])|bot/|robot|spider|crawl|slurp|scrap[ey]|archiver|fetch|preview|headless|phantomjs|lighthouse"
    r"|https?:|www\.|@|externalhit|mediapartners|^whatsapp|ezooms|nutch|heritrix|validator|checker|scanner|zgrab|nmap"
    r"|feed|rss|liferea|newsblur|netvibes|bloglines|netnewswire|reeder|akregator|newsbeuter|newsboat|simplepie|miniflux"
    r"|monitor|uptime|pingdom|nagios|check_http|zabbix|datadog|statuscake|site24x7|health.?check|probe|prometheus"
    r"|^(curl|wget|python|java|go-http|libwww|lwp|ruby|php|perl|axios|node|guzzle|apache|postman|httpie|aiohttp)"
    r"|httpclient|xenu|portscout|oldreader|newsify|dummy.connection"
)
_VISITOR_COOKIE = re.compile(
    r"(?:^|[;+ ]|%20)(?:uid|user_?id|visitor(?:_?id)?|_ga|_ym_uid|apache)=([^;]+)", re.IGNORECASE
)
_WITH_PORT = r"^(?:(\d+\.\d+\.\d+\.\d+)|\[(.*)\]):\d+$"  # Each connection has a new one.
_COOKIE_HEADERS = ("cookie", "cookies", "httpcookie", "cscookie")
_SECRET_FIELD = re.compile(r"sess|sid$|token|authorization|jwt|apikey")
_LOGIN_FIELDS = ("remoteuser", "csusername", "authuser")  # HTTP's own login, where many APIs take their key
_KEY = re.compile(r"[A-Za-z]{24}|[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){4}")
_KEY_IF_NUMBERED = re.compile(rf"[0-9A-Za-z]{{{SHORTEST_KEY}}}|^[0-9A-Za-z_+/=-]{{24,}}$")


def page_views(rows: Rows, reading: Reading) -> Rows:
    """The rows that show an interest, with each "url" complete. The cheapest tests come first."""
    kept = (reading.options.keep or "").replace("all", "static,failed,robots")

    def without(rows: Rows, unwanted: Array, reason: str) -> Rows:
        reading.tally.leave_out(reason, np.count_nonzero(unwanted))
        return rows.where(~unwanted)

    if "status" in rows.cells and "failed" not in kept:
        values, places = distinct(rows.cells["status"])
        rows = without(rows, matches(values, _FAILED)[places], "that failed")
    urls = pc.utf8_trim_whitespace(rows.cells["url"])
    if plain(reading.columns["url"]) == "request":
        urls = _targets(urls)
    empty = _absent(urls)
    reading.tally.count(EMPTY, np.count_nonzero(empty))
    rows = Rows({role: cells for role, cells in rows.cells.items() if role != "status"} | {"url": urls}, rows.lines)
    rows = rows.where(~empty)
    if "static" not in kept:
        static = matches(rows.cells["url"], _STATIC)
        if "title" in rows.cells:  # What has a title is a page, such as the one about three.js.
            static = static & _absent(rows.cells["title"])
        rows = without(rows, static, "for static files")
    if "agent" in rows.cells and "robots" not in kept:
        values, places = distinct(rows.cells["agent"])
        rows = without(rows, np.fromiter(map(is_robot, values.to_pylist()), np.bool)[places], "by robots")
    return Rows(rows.cells | {"url": _whole_urls(rows)}, rows.lines)


@lru_cache(1 << 16)
def is_robot(agent: str) -> bool:
    """Whether a user agent declares a crawler, a feed reader, a monitor or a script."""
    return bool(_ROBOT.search(agent[:1000].lower()))


def visitors(rows: Rows, reading: Reading) -> pa.Array:
    """Each row's user, or else its visitor cookie, or else its client address."""
    found = None
    by_address = np.zeros(len(rows), np.bool)
    for role in ("user", "cookie", "client"):
        if role in rows.cells:
            name = reading.columns[role]
            cells = _identities(rows.cells[role], name, role, reading.tally)
            missing = np.ones(len(rows), np.bool) if found is None else lengths(found) == 0
            if role == "user" and reading.options.user:
                reading.tally.count(f"Requests without {name!r}", np.count_nonzero(lengths(cells) == 0))
            found = cells if found is None else either(missing, cells, found)
            if role == "client" or is_forwarded(name):
                by_address |= missing & (lengths(cells) > 0)
    if found is None:
        return texts_of([""] * len(rows))
    addresses, places = distinct(select(found, by_address))
    events = np.bincount(places)
    busiest = np.argsort(-events, kind="stable")[: 4 * FEW_ADDRESSES]
    names = addresses.take(to_column(busiest)).to_pylist()
    reading.tally.count_addresses(dict(zip(names, events[busiest].tolist(), strict=True)))
    return found


def _identities(cells: pa.Array, name: str, role: str, tally: Tally) -> pa.Array:
    cells = pc.utf8_trim(cells, ' \t"')
    cells = either(_absent(cells), "", cells)
    if role == "client" or is_forwarded(name):  # Each proxy appends an address to the client's.
        cells = pc.replace_substring_regex(cells, r"(,|%2C).*", "") if holds(cells, ",") or holds(cells, "%") else cells
        return pc.replace_substring_regex(cells, _WITH_PORT, r"\1\2") if holds(cells, ":") else cells
    is_header = plain(name) in _COOKIE_HEADERS
    may_hold_keys = plain(name) in _LOGIN_FIELDS and (lengths(cells) >= SHORTEST_KEY).any()
    if not (is_header or may_hold_keys or _SECRET_FIELD.search(plain(name))):
        return cells

    def identity(cell: str) -> str:
        if may_hold_keys:
            if not _is_key(cell[:200]):
                return cell
            tally.remark(f"Logins in {name!r} that look like API keys are stored as hashes")
            return hashed(cell)
        if is_header and (visitor := _VISITOR_COOKIE.search(cell)):
            return visitor[1]
        if not cell or (role == "cookie" and "=" in cell):  # Other cookies come and go.
            return ""
        return hashed(cell)  # A session's id would let its reader log in.

    values, places = distinct(cells)
    return texts_of(map(identity, values.to_pylist())).take(to_column(places))


def _is_key(login: str) -> bool:
    random = _KEY.search(login) or (_KEY_IF_NUMBERED.search(login) and re.search(r"\d", login))
    return bool(random) and "@" not in login


def _absent(cells: pa.Array) -> Array:
    size = lengths(cells)
    return np.asarray((size == 0) | ((size == 1) & to_mask(pc.starts_with(cells, "-"))))


def _targets(requests: pa.Array) -> pa.Array:
    """What "GET /path HTTP/1.1" asks for. Old clients name no protocol, and some leave spaces in the path."""
    strings = to_strings(requests)
    starts, ends, utf8 = strings.starts[:-1], strings.starts[1:], strings.utf8
    spaces = np.append(np.flatnonzero(utf8 == ord(" ")), len(utf8))
    first, last = spaces[np.searchsorted(spaces, starts)], spaces[np.searchsorted(spaces, ends) - 1]
    versioned = (first < last) & (last < ends - 5)
    for place, letter in enumerate(b"HTTP/", 1):
        versioned[versioned] = utf8[last[versioned] + place] == letter
    return spans(utf8, np.where(first < ends, first + 1, starts), np.where(versioned, last, ends))


def _whole_urls(rows: Rows) -> pa.Array:
    urls = rows.cells["url"]
    if "query" in rows.cells:
        query = pc.utf8_ltrim(rows.cells["query"], "?")
        urls = either(~_absent(query) & ~to_mask(pc.match_substring(urls, "?")), joined(urls, "?", query), urls)
    if "host" in rows.cells:
        host = rows.cells["host"]
        urls = either(~_absent(host) & to_mask(pc.starts_with(urls, "/")), joined("http://", host, urls), urls)
    return urls

"""Which column plays which role."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import lru_cache

from datot.errors import InputError
from datot.options import SourceOptions

Columns = dict[str, str]  # from a role to a column's name
HEADER_ROWS = 50  # A header is looked for this far down.

# Each role's usual names, the best first, as `plain` spells them.
_NAMES = {
    "text": "text fulltext body content contents document doc abstract articletext article message comment commenttext "
    "review reviewtext tweet tweettext post selftext bodytext papertext transcript speech description summary "
    "texte texto testo inhalt текст 文本 内容 正文 本文",
    "title": "title headline subject articletitle documenttitle pagetitle titel titre título titolo заголовок 标题",
    "user": "authors author authornames authorname authorfullnames authorid userid user users username userscreenname "
    "screenname userlogin visitorid visitor uid by creator creators speaker writer byline sender from reviewerid "
    "reviewer customerid customer clientid remoteuser csusername authuser "
    "autor autoren autores autore auteur auteurs автор авторы 作者 用户 著者",
    "time": "timestamp datetime date time createdat created createdutc creationdate createddate datecreated "
    "publishedat published publicationdate publishdate publisheddate datepublished pubdate postedat posted "
    "timelocal timeiso8601 eventtime edgestarttimestamp ts msec year publicationyear pubyear day period "
    "datum jahr zeit fecha año année anno дата время год 时间 日期 年份",
    "id": "id docid documentid paperid articleid postid tweetid messageid itemid doi",
    "url": "url urlfull urloriginal requesturl httprequestrequesturl requesturi pageurl uri csuri csuristem link href "
    "clientrequesturi requestpath urlpath path page request",
    "query": "csuriquery querystring args urlquery",
    "host": "xhostheader cshost httphost requesthost clientrequesthost vhost servername urldomain domain host",
    "cookie": "cookieuid uidgot uidset cookieid cookie cookies httpcookie cscookie",
    "client": "remoteaddr clientip cip remoteip requestclientip requestremoteip httprequestremoteip ip ipaddress "
    "clientaddress clientaddr remoteaddress remotehost clienthost sourceip client",
    "status": "status statuscode scstatus httpstatus responsestatus responsecode httprequeststatus "
    "httpresponsestatuscode edgeresponsestatus downstreamstatus response",
    "agent": "httpuseragent useragent csuseragent useragentoriginal requestheadersuseragent httprequestuseragent "
    "requestuseragent clientrequestuseragent agent ua",
}
_USUAL = {role: names.split() for role, names in _NAMES.items()}
_KNOWN = {name for names in _USUAL.values() for name in names}
_LONGEST_USUAL = 80  # characters, with any spaces and punctuation
_FORWARDED = ("httpxforwardedfor", "xforwardedfor", "csxforwardedfor", "requestheadersxforwardedfor", "xff")
_TEXT_ROLES = ("text", "title", "user", "time", "clock", "id")
_URL_ROLES = ("url", "query", "host", "title", "user", "cookie", "client", "time", "clock", "status", "agent")


@lru_cache(4096)
def plain(name: str) -> str:
    """A name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name[:200]).casefold())


def is_forwarded(name: str) -> bool:
    return plain(name) in _FORWARDED


def recognise(names: Sequence[str], options: SourceOptions) -> Columns:
    """The roles of the columns that will be read. There are none unless one is "text" or "url"."""
    given = {role: name for role in ("text", "url", "user", "time", "id") if (name := getattr(options, role))}
    columns = {role: found for role, name in given.items() if (found := _named(name, names))}
    free = {plain(name): name for name in reversed(names) if name not in columns.values()}
    objects = {plain(name.rpartition(".")[0]) for name in names if "." in name}
    for role, usual in _USUAL.items():
        if objects and role in ("url", "host", "agent"):  # url.original, and not the whole of url
            usual = sorted(usual, key=objects.__contains__)
        if role not in given and (found := next((free[name] for name in usual if name in free), None)):
            columns[role] = found
    if plain(columns.get("time", "")) == "date" and "time" in free and "time" not in given:
        columns["clock"] = free["time"]
    has_requests = "url" in columns and ("agent" in columns or {"status", "client"} <= columns.keys())
    is_log = has_requests and plain(columns.get("text", "message")) == "message"  # which is the logger's own
    if "text" in given or not (is_log or "url" in given):
        if "text" not in columns and "text" not in given and "title" in columns:
            columns["text"] = columns.pop("title")
        if "text" in columns:
            return {role: columns[role] for role in _TEXT_ROLES if role in columns}
    if "url" not in columns or "text" in given:
        return {}
    if plain(columns.get("host", "")) == "host" and not columns.keys() & {"user", "client", "cookie"}:
        columns["client"] = columns.pop("host")  # the Common Log Format's name for the client
    return {role: columns[role] for role in _URL_ROLES if role in columns}


def choose(names: Sequence[str], options: SourceOptions, source: str) -> Columns:
    """As `recognise`, but a column that is needed or was asked for must be there."""
    shown = [name if re.fullmatch(r"[^/?=]{0,40}", name) else "..." for name in names if name]  # It may be data.
    listing = f"its columns are {', '.join(map(repr, shown[:30]))}{', ...' * (len(shown) > 30)}"
    for role in ("text", "url", "user", "time", "id"):
        name = getattr(options, role)
        if name and name.lower() != "none" and not _named(name, names):
            hint = "".join(f" (is it {close!r}?)" for close in get_close_matches(name, shown, 1))
            raise InputError(f"{source} has no column {name!r} for --{role}{hint}; {listing}")
    columns = recognise(names, options)
    if not columns:
        raise InputError(
            f"{source} has no column of text or URLs by a usual name; {listing}. Name one with --text or --url"
        )
    for name in columns.values():
        if names.count(name) > 1:
            raise InputError(f"{source} has {names.count(name)} columns called {name!r}; rename all but one")
    return columns


def header_score(cells: Iterable[str], options: SourceOptions) -> int:
    """How many different cells are columns' names, or 0 if that row as a header would give neither text nor URLs."""
    names = [cell.strip() for cell in cells]
    given = {plain(name) for name in (options.text, options.url, options.user, options.time) if name}
    short = names if given else (name for name in names if len(name) <= _LONGEST_USUAL)
    known = sum(name in _KNOWN or name in given for name in set(map(plain, short)))
    return known if known and recognise(names, options) else 0


def find_header(rows: Sequence[Sequence[str]], options: SourceOptions) -> int:
    """The row most like a header. If none is, the first of the fullest, for an error to show."""
    ranks = [(header_score(row, options), sum(bool(cell.strip()) for cell in row)) for row in rows[:HEADER_ROWS]]
    return ranks.index(max(ranks))


def _named(name: str, names: Sequence[str]) -> str | None:
    if name in names:
        return name
    wanted = plain(name)
    spellings = _FORWARDED if wanted in _FORWARDED else (wanted, f"http{wanted}", f"cookie{wanted}", f"cs{wanted}")
    return next((found for spelling in spellings for found in names if spelling and plain(found) == spelling), None)

import gzip
import json
import tarfile
from collections import Counter

import apachelogs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from datot.corpus.names import hashed
from datot.corpus.reading.requests import is_robot
from datot.errors import InputError
from tests.reading.helpers import Read, utc
from tools.bench.generated_logs import Site, write_logs

TIME = utc(2021, 3, 4, 5, 6, 7)
STAMP = "[04/Mar/2021:06:06:07 +0100]"


def line(url="/cars?q=red", client="10.0.0.1", user="-", status=200, agent="Mozilla/5.0 (X11)", more=""):
    return f'{client} - {user} {STAMP} "GET {url} HTTP/1.1" {status} 12 "-" "{agent}"{more}\n'


W3C = "#Version: 1.0\n#Fields: date time c-ip cs-uri-stem cs-uri-query sc-status cs(User-Agent)"
NGINX = {"time_iso8601": "2021-03-04T05:06:07+00:00", "remote_addr": "10.0.0.1", "request": "GET /cars?q=red HTTP/2.0"}
CADDY = {"ts": TIME, "status": 200, "message": "handled", "request": {"remote_ip": "10.0.0.1", "uri": "/cars?q=red"}}
CLOUDFLARE = {"ClientIP": "10.0.0.1", "ClientRequestURI": "/cars?q=red", "EdgeStartTimestamp": int(TIME) * 10**9}
ELASTIC = {"@timestamp": TIME, "source": {"ip": "10.0.0.1"}, "url": {"domain": "a.example", "original": "/cars?q=red"}}
LOGS = {
    "combined": (line(), ""),
    "common": (f'10.0.0.1 - - {STAMP} "GET /cars?q=red" 200 -\n', ""),
    "proxied": (line(client="10.0.0.1, 10.9.9.9", agent='say \\"hi\\" \\\\', more=" 0.003 more"), ""),
    "vhost": ("a.example:80 " + line(), "http://a.example:80"),
    "syslog": ("Mar  4 06:06:07 web1 nginx: " + line(), ""),
    "kubernetes": ("2021-03-04T05:06:07.123456789Z stdout F " + line(), ""),
    "compose": ("web-1  | " + line(), ""),
    "holes": ("\0" * 5000 + line(), ""),
    "traefik": (json.dumps({"ClientAddr": "10.0.0.1:51234", "RequestPath": "/cars?q=red", "time": TIME}) + "\n", ""),
    "cloudflare": (json.dumps(CLOUDFLARE) + "\n", ""),
    "squid": (f"{TIME:.3f}     35 10.0.0.1 TCP_MISS/200 9 GET http://a.example/cars?q=red - DIRECT/- -\n", "http://a.example"),
    "iis": (f"{W3C}\n2021-03-04 05:06:07 10.0.0.1 /cars q=red 200 Mozilla/5.0+(X11)\n", ""),
    "cloudfront": (f"{W3C} cs(Host)\n2021-03-04\t05:06:07\t10.0.0.1\t/cars\tq=red\t200\tMozilla\ta.example\n", "http://a.example"),
    "nginx json": (json.dumps(NGINX | {"status": "200", "host": "a.example"}) + "\n", "http://a.example"),
    "caddy json": (json.dumps(CADDY) + "\n", ""),
    "elastic": (json.dumps(ELASTIC) + "\n", "http://a.example"),
    "table": (f"host\ttime\turl\tresponse\n10.0.0.1\t{TIME:.0f}\t/cars?q=red\t200\t\t\n", ""),
    "visits": ("10.0.0.1 2021-03-04 05:06:07 http://a.example/cars?q=red M/27 more\n", "http://a.example"),
    "visits, header": ("User ID Timestamp URL Etc.\n10.0.0.1  2021-03-04 05:06:07  /cars?q=red M\n\n. . .\n", ""),
    "visits, tabs": ("User ID\tTimestamp\tURL\tEtc.\n10.0.0.1\t2021-03-04 05:06:07\t/cars?q=red\tM\t27\n", ""),
    "visits, all tabs": ("User\tID\tTimestamp\tURL\tEtc.\n10.0.0.1\t2021-03-04\t05:06:07\t/cars?q=red\tM\n", ""),
    "visits, epoch": (f"10.0.0.1\t{TIME:.0f}\ta.example/cars?q=red\n", "a.example"),
}  # fmt: skip


@pytest.mark.parametrize("name", LOGS)
@pytest.mark.parametrize("file", ["access.log", "day.txt"])
def test_formats(save, name, file):
    content, host = LOGS[name]
    read = Read(save(file, content * 2))
    assert read.reader.content == "url"
    assert (read.users, read.times, read.titles) == ([["10.0.0.1"]] * 2, [TIME] * 2, [None] * 2)
    assert read.texts == [f"{host}/cars?q=red"] * 2


@pytest.mark.parametrize(
    ("log_format", "content"),
    [
        ('$time_iso8601|$host|$cookie_uid|"$uri$is_args$args"', '2021-03-04T05:06:07Z|a.example|u1|"/cars?q=red"'),
        (
            "log_format x '$msec $cookie_uid '\n '$scheme://$host$request_uri';",
            f"{TIME} u1 http://a.example/cars?q=red",
        ),
        (r'LogFormat "%v %{uid}C %t \"%r\" %>s" x', f'a.example u1 {STAMP} "GET /cars?q=red HTTP/1.1" 200'),
        (r"%{%Y-%m-%d %T}t\t%u\t%{Host}i\t%U%q", "2021-03-04 05:06:07\tu1\ta.example\t/cars?q=red"),
    ],
)
def test_format_strings(save, log_format, content):
    read = Read(save("a.log", content + "\n"), log_format=log_format)
    assert (read.users, read.times) == ([["u1"]], [TIME])
    assert read.texts[0].removeprefix("http://") == "a.example/cars?q=red"


def test_visits_under_a_header_of_other_words(save):
    read = Read(save("a.log", "Wer Wann Adresse\n" + "u1 Mar 4 2021 05:06:07 /a\n" * 2))
    assert (read.ids, read.times) == (["a.log:2", "a.log:3"], [TIME] * 2)


def test_w3c_fields_may_change(save):
    read = Read(save("a.log", "#Fields: c-ip cs-uri-stem\na /x\n#Fields: cs-uri-stem c-ip\n/y b\n"))
    assert (read.ids, read.users, read.texts) == (["a.log:2", "a.log:4"], [["a"], ["b"]], ["/x", "/y"])


def test_what_is_left_out_is_counted_and_can_be_kept(save):
    pages = ["/a", "/b?file=x.png", "http://three.js", "/paper.pdf"]
    others = [line("/a.CSS?v=1"), line("/robots.txt"), line(status=404), line(agent="Tiny Tiny RSS/1.1")]
    path = save("a.log", "".join([*map(line, pages), *others, f'10.0.0.1 - - {STAMP} "\\x16\\x03" 400 0 "-" "-"\n']))
    read = Read(path)
    assert read.texts == pages
    assert "1 by robots, 2 for static files, 2 that failed" in read.notices
    assert len(Read(path, keep=["static", "robots"]).events) == 7


def test_robots():
    assert all(
        map(is_robot, ["Googlebot/2.1", "UniversalFeedParser/4.2", "Pingdom.com_bot", "kube-probe/1.29", "curl/8"])
    )
    assert not any(map(is_robot, ["Mozilla/5.0 (Linux; Android 9; CUBOT X19) Chrome/90", "okhttp/4.9", "-"]))


def test_visitors(save):
    lines = [line(user="Ann Lee", more=' "10.1.0.1"'), *(line(more=f' "10.1.0.{n}, 10.0.0.7"') for n in range(2, 40))]
    path = save("a.log", "".join(lines))
    read = Read(path)
    assert read.users[:2] == [["Ann Lee"], ["10.0.0.1"]]
    assert "A few addresses carry most of the traffic: 97% comes from 1." in read.notices
    read = Read(path, user="X-Forwarded-For")
    assert read.users == [[f"10.1.0.{n}"] for n in range(1, 40)]
    assert "addresses" not in read.notices


def test_a_port_is_no_part_of_a_visitor():
    clients = ["10.0.0.1:5000", "[2001:db8::1]:5000", "2001:db8::1:5000"]
    users = Read([{"url": "/a", "client": client} for client in clients]).users
    assert users == [["10.0.0.1"], ["2001:db8::1"], ["2001:db8::1:5000"]]


def test_a_hole_longer_than_a_chunk(save, small_chunks):
    assert Read(save("a.log", "\0" * 3000 + line() * 2)).users == [["10.0.0.1"]] * 2


def test_a_tar_archive_is_refused(save, tmp_path):
    with tarfile.open(tmp_path / "logs.tar.gz", "w:gz") as archive:
        archive.add(save("a.log", line() * 40))
    with pytest.raises(InputError, match="tar archive"):
        Read(tmp_path / "logs.tar.gz")


def test_a_line_of_spaces_is_passed_in_one_step(save):
    assert len(Read(save("a.log", line() * 60 + "a b c" + " " * 3_000_000 + "d\n")).events) == 60


def test_cookies_name_visitors_without_their_secrets():
    cookies = ["sid=SECRET; uid=u1", "sid=SECRET", "-"]
    assert Read([{"url": "/a", "ip": "c", "cookie": cookie} for cookie in cookies]).users == [["u1"], ["c"], ["c"]]
    users = Read([{"url": "/a", "session": f"SECRET{n % 2}"} for n in range(3)], user="session").users
    assert users[0] == users[2] != users[1]
    assert "SECRET" not in str(users)


def test_a_login_is_hashed_if_it_looks_like_a_key(save):
    names = ["ann", "ann.smith1234567890123456@corp.example", "christopher.anderson2", "CORP_christopher_anderson"]
    keys = ["test_4eC39HqLyjWDarjt", "0f" * 16, "123e4567-e89b-12d3-a456-426614174000", "pat-aB3dE_fGh1jK-mNoPq5sT"]
    path = save("a.log", "".join(line(user=user) for user in names + keys))
    assert Read(path).users == [[user] for user in (*names, *map(hashed, keys))]
    assert "look like API keys" in Read(path).notices
    assert Read(path, user="remote_addr").users == [["10.0.0.1"]] * 8
    assert Read([{"url": "/a", "user_id": key} for key in keys]).users == [[key] for key in keys]


def test_ids_and_messages_show_no_urls(save):
    read = Read(save("a.csv", "id,time,url\n" + "/a?t=SECRET,2020,/a\n" * 30 + "1,/a?t=SECRET,/a\n"))
    assert "line 32" in read.notices
    assert "SECRET" not in read.notices + str(read.ids)
    for name, content in ("a.log", line() + "GET /a?t=SECRET\n"), ("a.csv", "a,/a?t=SECRET\n"):
        with pytest.raises(InputError) as refusal:
            Read(save(name, content))
        assert "SECRET" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "content", "column", "remedy"),
    [
        ("shipped.jsonl", json.dumps({"time": TIME, "message": line("/a?t=SECRET")}) + "\n", "message", "plain file"),
        ("custom.txt", "10.0.0.1|GET /a?t=SECRET HTTP/1.1|200\n", "text", "--log-format"),
        ("paths.txt", "/a?t=SECRET\n", "text", "--url text"),
    ],
)
def test_requests_are_read_as_text_only_on_demand(save, name, content, column, remedy):
    path = save(name, content * 9)
    with pytest.raises(InputError, match=remedy) as refusal:
        Read(path)
    assert "SECRET" not in str(refusal.value)
    assert len(Read(path, text=column).texts) == 9


def test_a_list_of_urls_is_read_as_the_refusal_advises(save):
    read = Read(save("paths.txt", "/cars\n" * 9), url="text")
    assert (read.reader.content, read.texts) == ("url", ["/cars"] * 9)


def test_a_folder_of_rotated_logs_with_a_cut_line(save, tmp_path):
    save("access.log", line("/new") + line()[:50])
    save("access.log.1", "")
    save("access.log.2.gz", gzip.compress(line("/old").encode()))
    save("access.log-20210304", line("/dated"))
    save("error.log", "2021/03/04 [error] something\n")
    read = Read(tmp_path)
    assert sorted(read.texts) == ["/dated", "/new", "/old"]
    assert "Cut last lines skipped: 1" in read.notices


def test_a_glob_may_match_the_servers_error_logs(save, tmp_path):
    save("access.log.2.gz", gzip.compress(line("/old").encode()))
    for name in ("error.log.2.gz", "shop.error.log-20210304.gz"):
        save(name, gzip.compress(b"2021/03/04 [error] something\n"))
    read = Read(f"{tmp_path}/*.gz")
    assert read.texts == ["/old"] and "error logs passed over: 2" in read.notices


@given(st.integers(0, 100), st.integers(0, 30), st.text(' "\\[],-\té\n', max_size=4))
def test_a_damaged_line_leaves_its_neighbours_alone(tmp_path_factory, at, dropped, added):
    path = tmp_path_factory.getbasetemp() / "damaged.log"
    damaged = line()[:-1]
    path.write_text(line("/a") * 60 + damaged[:at] + added + damaged[at + dropped :] + "\n" + line("/z") * 60, "utf-8")
    read = Read(path, keep="all")
    assert read.texts[:60] + read.texts[-60:] == ["/a"] * 60 + ["/z"] * 60


def agrees_with_apachelogs(path, lines):
    read = Read(path, keep="all")
    parser = apachelogs.LogParser(apachelogs.COMMON)
    entries = [parser.parse(text[: text.index(' "', text.index('" '))]) for text in lines]
    assert read.users == [[entry.remote_host] for entry in entries]
    assert read.times == [entry.request_time.timestamp() for entry in entries]
    assert read.texts == [entry.request_line.split()[1] for entry in entries]


def test_a_real_log_agrees_with_apachelogs(data):
    path = data / "apache/access.log.gz"
    agrees_with_apachelogs(path, gzip.decompress(path.read_bytes()).decode().splitlines())


def test_generated_logs_repeat_agree_with_apachelogs_and_hold_their_interests(tmp_path, monkeypatch):
    monkeypatch.setattr("datot.corpus.reading.streams.CHUNK_BYTES", 50_000)
    monkeypatch.setattr("datot.corpus.reading.logs.MAX_LINES", 90)
    site = Site(users=100, topics=50, words=1000)
    [path], [again] = (write_logs(tmp_path / name, 500_000, site, files=1) for name in "ab")
    assert path.read_bytes() == again.read_bytes()
    agrees_with_apachelogs(path, path.read_text().splitlines())
    read = Read(path)
    slugs = [
        url.split("/")[2].split("?")[0]
        for url, user in zip(read.texts, read.users, strict=True)
        if user == ["10.0.0.0"]
    ]
    topics = Counter(site.vocabulary.index(word) % site.topics for slug in slugs for word in slug.split("-"))
    assert topics.most_common(1)[0][0] == site.user_topics[0, 0]

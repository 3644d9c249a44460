"""Access logs. What comes before a form feed is the format string."""

from tools.fuzz.files import check_file

_REQUEST = b'10.0.0.1 - ann [04/Mar/2021:06:06:07 +0100] "GET /caf%C3%A9?q=red HTTP/1.1" 200 12'
SEEDS = [
    _REQUEST + b"\n" + _REQUEST + b' "-" "Mozilla \\"5\\"" "10.1.0.1, 10.2.0.1"\n',
    b"a.example:80 " + _REQUEST + b"\n",
    b"1614834367.000     35 10.0.0.1 TCP_MISS/200 9 GET http://a.example/cars - DIRECT/- -\n",
    b"#Fields: date time c-ip cs-uri-stem cs-uri-query cs(Cookie)\n2021-03-04 05:06:07 10.0.0.1 /cars q=red uid=7\n",
    b"User ID Timestamp URL Etc.\nA1 2014-07-01 13:11:37 http://a.example/cars M/27\n",
    b"A1\t1614834367\ta.example/cars\n",
    b'$msec|$cookie_uid|$host|"$uri$is_args$args"\f1614834367|u1|a.example|"/cars?q=red"\n',
    b'LogFormat "%h %l %u %t \\"%r\\" %>s %b" x\f' + _REQUEST + b"\n",
    b"%{%Y-%m-%d %T}t %{uid}C %U%q\f2021-03-04 05:06:07 u1 /cars\n",
]


def check(data: bytes) -> None:
    log_format, _, lines = data.rpartition(b"\f")
    check_file(lines, ".log", log_format=log_format.decode(errors="ignore") or None)

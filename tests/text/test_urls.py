import base64
import random
import uuid
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from datot.text import url_names
from datot.text.url_scanner import _has_name
from datot.text.urls import split_url


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("http://auto.mail.ru/toyota", "auto mail toyota"),
        ("http://example.com?id=football", "example football"),
        ("http://somesite.com/index.php", "somesite"),
        ("http://my-little-pony.com/", "my little pony"),
        ("http://afisha.mail.ry/twilight", "afisha mail twilight"),
        ("HTTPS://WWW2.BBC.CO.UK:8080/Sport/Football.html#results", "bbc sport football"),
        ("rust-lang.github.io/book", "rust lang github book"),
        ("//9gag.com/", "9gag"),
        ("shop.example.com:443", "shop example"),
        ("http://192.0.2.1/cars", "cars"),
        ("http://[2001:db8::1]:80/cars", "cars"),
        (" /2019/03/iphone11-review-48211/?page=2 ", "iphone11 review"),
        ("/rocket-ship-b348df5351c", "rocket ship"),
        ("/search?keyword=red+shoes%20sale&author=tolstoy&side=left", "search red shoes sale tolstoy left"),
        ("/shoes?utm_source=news&utm_medium=email&gclid=abc&fbclid=def&ref=home&_ga=x", "shoes"),
        ("/wiki/Category:MachineLearning", "wiki category machinelearning"),
        ("/tom&jerry/Secret_Wars:_Heroes?q=night+at+sea&#top", "tom jerry secret wars heroes night at sea"),
        ("/cars?q=red&amp;x=blue&", "cars red blue"),
        ("/@handle/story", "handle story"),
        ("http://xn--e1afmkfd.xn--p1ai/" + quote("Новости/футбол-сегодня"), "пример новости футбол сегодня"),
        ("http://пример.рф/Новости", "пример новости"),
        (r"/\xD0\xBC\xD0\xB8\xD1\x80", "мир"),
        ("/" + quote("北京旅游") + "?q=足球比赛", "北京 旅游 足球比赛"),
        ("/news?q=%F4%F3%F2%E1%EE%EB", "news"),
        ("/100%/cotton%2", "cotton"),
        ("http://xn--/a", ""),
        ("data:text/plain,hello", ""),
        ("", ""),
    ],
)
def test_words(url, expected):
    assert split_url(url) == expected.split()


@pytest.mark.parametrize(
    "url",
    [
        "http://hidden:hidden@shop.com/",
        "http://hidden:hid@den@shop.com/",
        "/shop/hidden.hidden@hidden.com",
        "/shop/hidden%40hidden.com/",
        "/shop?x=hidden%2540hidden.com",
        "/shop?q=write+to+hidden@hidden.com",
        "/shop?hidden@hidden.com",
        r"/shop?q=hidden\x40hidden.com",
        "/shop?q=hidden.hidden%EF%BC%A0hidden.com",
        "/shop/hidden\uff20hidden.com",
        "/shop?q=hidden%u0040hidden.com",
        r"/shop?q=hidden\u0040hidden.com",
        "/shop?first_name=hidden&last-name=hidden&fname=hidden&lname=hidden&customer[full_name]=hidden",
        *(
            f"/shop{place}hidden.hidden{spell(at)}hidden.com"
            for place in ("/", "?", "?q=")
            for at in ("&#64;", "&#064;", "&#x40;", "&commat;", "&amp;#64;", "[at]", " (AT) ", "_at_", " at ", "{at}")
            for spell in (str, quote)
        ),
        "/shop/hidden-at-hidden-dot-de",
        "/shop/hidden[at]hidden.de",
        "/shop/password:hidden",
        "/shop/user:hidden/api_key%3Ahidden/accessToken:hidden",
        "/shop?q=Authorization:+Bearer+hidden",
        "/shop?q=%22password%22+:+%22hidden%22",
        "/shop?usr=hidden&senha=hidden&tkn=hidden&recipient=hidden",
        "/shop/(S(lit3py55t21z5v55vlm25s55))/",
        "/shop;jsessionid=hidden",
        "/shop/sid=hidden/",
        "/shop#access_token=hidden",
        "/shop?password=hidden&hidden",
        "/shop?password=hidden%26x%3Dhidden",
        "/shop?%70assword=hidden",
        "/shop?a=1&amp;token=hidden",
        "/shop?a=1;sid=hidden",
        "/shop?next=https%3A%2F%2Fhidden.com%2Fhidden",
        "/shop?next=/token/hidden",
        "/shop?x=%7B%22password%22:%22hidden%22%7D",
        *(
            f"/shop?{key}=hidden"
            for key in [
                "PHPSESSID",
                "api_key",
                "accessKey",
                "pwd",
                "user[password]",
                "X-Amz-Signature",
                "auth",
                "email",
            ]
        ),
    ],
)
def test_secrets_give_no_words(url):
    assert split_url(url) == ["shop"]


@pytest.mark.parametrize(
    "url", ["mailto:hidden@hidden.com", "hidden@hidden.com", "http://hidden:hid/hidden@a.com", "/reset-password/hidden"]
)
def test_other_secrets(url):
    assert "hidden" not in split_url(url)


@pytest.mark.parametrize("name", ["PHPSESSID", "otp", "magic-link", "passcode", "jwt"])
def test_a_segment_after_a_secrets_name(name):
    assert "hidden" not in split_url(f"/{name}/hidden")


def test_unnamed_random_ids_give_no_words():
    rng = random.Random(0)
    for _ in range(100):
        raw = rng.randbytes(32)
        for secret in (raw.hex(), uuid.UUID(bytes=raw[:16]), base64.urlsafe_b64encode(raw).decode().rstrip("=")):
            assert split_url(f"/shop/{secret}?x={secret}") == ["shop"]


NAMES = " ".join([url_names._SECRET, url_names._PERSONAL, url_names._TRACKING, url_names._PRESENTATION]).split()


@given(st.lists(st.sampled_from([part for name in NAMES for part in (name[:-1], name[1:], name[-1])]), max_size=5))
def test_the_automaton_finds_what_a_search_finds(parts):
    key = "".join(parts)
    assert _has_name(url_names.UNREAD_KEYS, key.encode(), 0, len(key)) == any(name in f"_{key}_" for name in NAMES)


def test_every_name_is_found():
    assert all(_has_name(url_names.UNREAD_KEYS, f"x{name}x".encode(), 0, len(name) + 2) for name in NAMES)

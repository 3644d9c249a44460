"""The compiled URL scanner and its plain twin give the same words."""

from datot.corpus.reading.cells import texts_of
from datot.text.bulk import WordSplitter
from datot.text.tokenizer import Tokenizer
from datot.text.urls import split_url

SEEDS = [
    b"https://ann:pw@www2.xn--e1afmkfd.co.uk:80/%D0%BC%D0%B8%D1%80/a-b;jsessionid=1?q=red+shoes&sid=x#top",
    b"/reset-password/abc/\\xD0\\xBC/deadBEEF01?ann%40a.example",
    b"//[::1]/key=value?next=%2Fhome",
]


def check(data: bytes) -> None:
    url = data.decode(errors="ignore")
    splitter = WordSplitter(Tokenizer("urls"), urls=True)
    numbers = splitter.split(texts_of([url])).numbers
    assert [splitter.words[number] for number in numbers] == split_url(url)

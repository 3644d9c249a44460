"""The files that the manual's examples name, with generated contents."""

import gzip
import json

import numpy as np
import openpyxl
import trustme

from tests.story import TOPICS
from tests.updating.week import day

NAMED = ["Sejnowski_T", "Vapnik_V", "Hinton_G", "Jordan_M"]  # The examples ask about authors of the NIPS papers.
SUBJECTS = [
    ["spike", "train", "trains", "visual", "cortex", "neuron"],
    ["support", "vector", "machines", "kernel", "margin", "classifier"],
    *TOPICS.values(),
]


def papers(count=400):
    random, authors = np.random.default_rng(0), NAMED + [f"Author_{number}" for number in range(32)]
    for number in range(count):
        team = [authors[number % len(authors)], authors[(number + len(SUBJECTS)) % len(authors)]][: 1 + number % 2]
        abstract = " ".join(random.choice(SUBJECTS[number % len(SUBJECTS)], 30)) if number % 50 else None
        yield "; ".join(team), 1987 + number % 13, abstract


def write_files(folder):
    book = openpyxl.Workbook()
    for row in [["Submitted papers"], [], ["Authors", "Year", "Abstract"], *papers()]:
        book.active.append(row)
    book.save(folder / "papers.xlsx")

    (folder / "abstract.txt").write_text("We widen the margin of support vector machines with a new kernel.")

    (folder / "posts").mkdir()
    posts = (json.dumps(dict(zip(("screen_name", "created_at", "body"), row, strict=True))) for row in papers())
    (folder / "posts/all.jsonl.gz").write_bytes(gzip.compress("\n".join(posts).encode()))

    (folder / "logs").mkdir()
    for number in range(7):
        (folder / f"logs/access.log-2024030{number + 1}.gz").write_bytes(gzip.compress(day(number)))
    (folder / "access.log").write_bytes(day(0) + day(1))
    (folder / "today.log").write_bytes(day(2))
    line = '2024-03-01T10:{:02}:00+00:00|u{}|200|"GET /{} HTTP/1.1"\n'
    (folder / "custom.log").write_text("".join(line.format(n, n % 9, SUBJECTS[n % 3][n % 5]) for n in range(60)))

    authority = trustme.CA()
    certificate = authority.issue_cert("localhost")
    authority.cert_pem.write_to_path(folder / "ca.crt")
    certificate.cert_chain_pems[0].write_to_path(folder / "server.crt")
    certificate.private_key_pem.write_to_path(folder / "server.key")

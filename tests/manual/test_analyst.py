"""An analyst's whole job with the installed wheel: from a spreadsheet of papers to a report and reviewers."""

import csv
import json
from datetime import date

import openpyxl
import pytest

from tests.manual.files import SUBJECTS, papers
from tests.manual.shell import run

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("installed")]

SPELLINGS = ["{}", "{}a", "25.03.{}", "Mar {}", "Spring {}", "4 March {}"]


def spelt(authors):
    return authors.replace("_", ", ").replace("Author", "Müller")


def rows():
    yield from (["Past papers"], [], ["No.", "Title", "Author(s)", "Publication Date", "Abstract"])
    for number, (authors, year, abstract) in enumerate(papers()):
        when = SPELLINGS[number // 2 % len(SPELLINGS)].format(year) if number % 2 else date(year, 5, 17)
        title = " ".join(SUBJECTS[number % len(SUBJECTS)][:3])
        yield [number, title, spelt(authors), when if number % 97 else "in press", abstract]


def save_both_ways(folder):
    book = openpyxl.Workbook()
    for row in rows():
        book.active.append(row)
    book.save(folder / "papers.xlsx")
    with (folder / "papers.csv").open("w", encoding="cp1252", newline="") as file:  # As a German Excel saves it.
        for row in rows():
            cells = [f"{cell:%d.%m.%Y}" if isinstance(cell, date) else cell for cell in row]
            csv.writer(file, delimiter=";").writerow(cells + [""] * (5 - len(cells)))


def test_from_a_spreadsheet_to_reviewers(installed, tmp_path):
    def datot(*arguments, **options):
        return json.loads(run("datot", *arguments, "--json", cwd=tmp_path, env=installed, **options))

    save_both_ways(tmp_path)
    info = datot("train", "papers.xlsx", "--out", "model", "--topics", 8)
    assert (info["documents"], info["users"], info["period"]) == (400, 36, "year")
    assert datot("train", "papers.csv", "--out", "twin", "--topics", 8)["fingerprint"] == info["fingerprint"]

    report = datot("report", "model", "--out", "report.html")
    assert (report["topics"], report["users"], report["names"]) == (8, 36, True)

    experts = {name for authors, _, text in papers() if "kernel" in (text or "") for name in spelt(authors).split("; ")}
    abstract = "We widen the margin of support vector machines with a new kernel, and so get a better classifier."
    first, second = (each["user"] for each in datot("attribute", "model", "--text", abstract, "--limit", 2)["users"])
    reply = datot("attribute", "model", "--text", "-", "--exclude", f"{first}; {second}; New, A.", input=abstract)
    reviewers = [each["user"] for each in reply["users"]]
    assert {first, second, *reviewers[:2]} <= experts and not {first, second} & set(reviewers)
    assert reply["unknown_users"] == ["New, A."]

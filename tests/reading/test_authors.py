import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from datot.corpus.reading.authors import split_names
from datot.errors import InputError
from tests.reading.helpers import Read


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("A; B", "A/B"),
        ("A and B", "A/B"),
        ("A|B|A", "A/B"),
        ("007", "007"),
        ("Smith, J.", "Smith, J."),
        ("Smith, John Paul", "Smith, John Paul"),
        ("van der Berg, Jan Willem", "van der Berg, Jan Willem"),
        ("Smith, J. and Jones, K. L.", "Smith, J./Jones, K. L."),
        ("Smith, John and Jones, Kim", "Smith, John/Jones, Kim"),
        ("Smith, J., Jones, K.-L., & Wu, X.", "Smith, J./Jones, K.-L./Wu, X."),
        ("Smith, J., Jones, K., & Wu, X. et al.", "Smith, J./Jones, K./Wu, X."),
        ("Ann Lee, Bob Ray", "Ann Lee/Bob Ray"),
        ("Ann, Bob and Cy", "Ann/Bob/Cy"),
        ("Ann Lee; Bob Ray; and Cy Wu", "Ann Lee/Bob Ray/Cy Wu"),
        ("Ann Lee, Jr., Bob Ray", "Ann Lee, Jr./Bob Ray"),
        ("Sandy Anderson", "Sandy Anderson"),
        ("['Lee, A.', \"O'Neil\"]", "Lee, A./O'Neil"),
        ("['A' 'B']", "A/B"),
        ("张三、李四", "张三/李四"),
        (" Zoe\u0308\u00a0 Wu\0", "Zoë Wu"),
    ],
)
def test_cells(cell, names):
    assert Read([{"author": cell, "text": "x"}]).users == [names.split("/")]


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("Jos&eacute; Garc&#237;a &amp; Bob O’Neil", ["José García", "Bob O'Neil"]),
        ("Ann Lee\nBob Ray \r\n", ["Ann Lee", "Bob Ray"]),
        ("Ann\nLee", ["Ann Lee"]),
        (r'["Ann\ud83d", "Ann\ud83e"]', ["Ann"]),
        ("Ann Lee and Bob\nvan Ray", ["Ann Lee", "Bob van Ray"]),
    ],
)
def test_cells_from_web_pages_and_spreadsheets(cell, names):
    assert split_names(cell) == names


def test_aliases_under_a_title_and_beside_other_columns(save):
    path = save("aliases.csv", "Our aliases, checked\n\nnote;Name;Alias\nsure;Lee, Ann;A. Lee\n;;\n")
    assert Read([{"author": "A. Lee", "text": "x"}], aliases=path).users == [["Lee, Ann"]]
    with pytest.raises(InputError, match="holds no aliases"):
        Read([{"text": "x"}], aliases=save("empty.csv", "alias,name\n"))


def test_items_of_a_list_and_cells_under_the_option_are_not_split():
    assert Read([{"authors": ["Food and Drug", {"name": "B; C"}], "text": "x"}]).users == [["Food and Drug", "B; C"]]
    assert Read([{"author": "Food and Drug", "text": "x"}], author_separator="none").users == [["Food and Drug"]]


NAMES = st.from_regex(r"[A-Z][a-zé]{3,6}(, [A-Z]\.| [A-Z][a-z]{3,6})", fullmatch=True)


@given(st.lists(NAMES, min_size=1, max_size=5, unique=True), st.sampled_from(["; ", ";", "|", " and ", " & "]))
def test_joined_names_come_back(names, separator):
    assert split_names(separator.join(names)) == names


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from([*"[]{}()'\",;|.:\\ \n\0A1é-", " and ", "Jr", "Lee", "null"]), max_size=12).map("".join)
)
def test_any_cell_gives_distinct_clean_names(cell):
    names = split_names(cell)
    assert len(set(names)) == len(names)
    assert all(name and name == name.strip() and name.isprintable() for name in names)


@pytest.mark.parametrize(
    "content",
    ['alias,name\n"Lee, A.",A Lee\nA Lee,Ann Lee\n', "Name\tAlias\nAnn Lee\tLee, A.\n", '{"Ann Lee": ["Lee, A."]}'],
)
def test_aliases_merge_spellings(save, content):
    read = Read([{"author": "Lee, A.; Ann Lee; Bo", "text": "x"}], aliases=save("aliases", content))
    assert read.users == [["Ann Lee", "Bo"]]


@pytest.mark.parametrize(
    ("content", "cause"), [("a,b\nb,a", "circle"), ("a,b\na,c", "line 2: 'a' already"), ("Lee, A.,Ann", "in quotes")]
)
def test_bad_aliases(save, content, cause):
    with pytest.raises(InputError, match=cause):
        Read([{"text": "x"}], aliases=save("aliases", content))

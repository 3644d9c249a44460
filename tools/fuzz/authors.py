"""A cell of authors gives distinct, clean names, whether or not the column's shortcut is taken."""

from datot.corpus.names import clean_name
from datot.corpus.reading.authors import Authors, split_names
from datot.corpus.reading.cells import texts_of
from datot.options import SourceOptions

SEEDS = [
    b"Smith, J., van Dyke, A.-B. and King, Jr., M. et al.",
    "Zoë Müller; Jos&eacute; O’Neil | 李、王 & Bo\nAnn Lee".encode(),
    b'["Ann", {"name": "Bo\\u00e9"}, null, 7]',
    b"['Ann' 'Bo', (1, b'x'), {2.5}]",
    b"u_007",
    b"Others",
]


def check(data: bytes) -> None:
    cell = data.decode(errors="ignore")
    names = split_names(cell)
    assert len(set(names)) == len(names)
    assert all(name and name == clean_name(name) for name in names)
    assert Authors(SourceOptions()).of(texts_of([cell])).to_pylist() == [names]

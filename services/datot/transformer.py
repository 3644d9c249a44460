"""datot as a scikit-learn transformer."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np

import datot
from datot.arrays import Array
from datot.corpus.reading.events import LONE_URL
from datot.errors import InputError

try:
    from sklearn.base import BaseEstimator, TransformerMixin
    from sklearn.utils.validation import check_is_fitted
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("TopicTransformer needs scikit-learn: pip install 'datot[sklearn]'") from error


class TopicTransformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns texts or URLs into topic mixtures: one row for each, which adds up to 1.

    X is a sequence of strings, or a data frame or dicts whose column `text` (or else `url`) holds them. A frame's
    users and times help `fit` to find topics. `transform` reads the text alone, so it treats every row alike.
    `read_options` and `fit_options` go to `datot.read` and `datot.fit`, and the result is `model_`.
    """

    def __init__(
        self,
        topics: int | None = None,
        *,
        text: str | None = None,
        url: str | None = None,
        sweeps: int | None = None,
        seed: int = 0,
        read_options: Mapping[str, Any] | None = None,
        fit_options: Mapping[str, Any] | None = None,
    ) -> None:
        self.topics, self.text, self.url, self.sweeps, self.seed = topics, text, url, sweeps, seed
        self.read_options, self.fit_options = read_options, fit_options

    def fit(self, X: Any, y: Any = None) -> Self:
        source, kind, column = self._source(X)
        corpus = datot.read(source, **{kind: column, **(self.read_options or {})})
        options = {"topics": self.topics, "sweeps": self.sweeps, "seed": self.seed, "progress": False}
        self.model_ = datot.fit(corpus, **(options | dict(self.fit_options or {})))
        return self

    def transform(self, X: Any) -> Array:
        check_is_fitted(self)
        source, _, column = self._source(X)
        cells = [row.get(column) for row in source] if isinstance(source, list) else _column(source, column)
        return np.asarray(self.model_.text_topics([cell if isinstance(cell, str) else "" for cell in cells]))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        return np.array([f"topic_{topic}" for topic in range(self.model_.stored.topics)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array, tags.input_tags.allow_nan = True, False, True
        return tags

    def _source(self, X: Any) -> tuple[Any, str, str]:
        """X as a frame or a list of dicts, whether it holds "text" or a "url", and the column that does."""
        if isinstance(X, str) or not (isinstance(X, Iterable) or hasattr(X, "column_names")):
            raise InputError(f"X must be a sequence of texts or a data frame, not {type(X).__name__}")
        if hasattr(X, "columns"):
            names = list(getattr(X, "column_names", None) or X.columns)
        else:
            rows = list(X[:, 0] if isinstance(X, np.ndarray) and X.shape[1:] == (1,) else X)
            name = self.text or self.url or ("url" if _are_urls(rows) else "text")
            X = [row if isinstance(row, Mapping) else {name: _cell(row)} for row in rows]
            names = list(X[0]) if X else [name]
        kind = "text" if self.text or (not self.url and ("text" in names or "url" not in names)) else "url"
        column = self.text or self.url or (names[0] if len(names) == 1 else kind)
        if column not in names:
            raise InputError(f"X has no column {column!r}: pass text= or url= one of {', '.join(map(str, names))}")
        return X, kind, column


def _are_urls(rows: list[Any]) -> bool:
    """Read as text, a URL's secrets would become words."""
    texts = [row for row in rows if isinstance(row, str) and row]
    return 2 * sum(bool(re.match(LONE_URL, text)) for text in texts) > len(texts)


def _cell(row: Any) -> str | None:
    if isinstance(row, Iterable) and not isinstance(row, str):
        raise InputError(f"each row of X must be one text, not {type(row).__name__}")
    return str(row) if isinstance(row, str) else None


def _column(frame: Any, name: str) -> list[Any]:
    column = frame[name]
    return list(column.to_pylist() if hasattr(column, "to_pylist") else column.to_list())

"""datot as scikit-learn transformers: one of texts, and one of users."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np

import datot
from datot.arrays import Array
from datot.corpus.reading.events import LONE_URL
from datot.errors import InputError
from datot.model.model import Model, load
from datot.model.questions import Time, user_in
from datot.store import Location

try:
    from sklearn.base import BaseEstimator, TransformerMixin
    from sklearn.utils.validation import check_is_fitted
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("datot's transformers need scikit-learn: pip install scikit-learn") from error


class _Transformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    model_: Model

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        return np.array([f"topic_{topic}" for topic in range(self.model_.stored.topics)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array, tags.input_tags.allow_nan = True, False, True
        return tags


class TopicTransformer(_Transformer):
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

    def _source(self, X: Any) -> tuple[Any, str, str]:
        """X as a frame or a list of dicts, whether it holds "text" or a "url", and the column that does."""
        if hasattr(X, "columns"):
            names = _columns(X)
        else:
            rows = _rows(X, "texts")
            name = self.text or self.url or ("url" if _are_urls(rows) else "text")
            X = [row if isinstance(row, Mapping) else {name: _cell(row)} for row in rows]
            names = list(X[0]) if X else [name]
        kind = "text" if self.text or (not self.url and ("text" in names or "url" not in names)) else "url"
        column = self.text or self.url or (names[0] if len(names) == 1 else kind)
        if column not in names:
            raise InputError(f"X has no column {column!r}: pass text= or url= one of {', '.join(map(str, names))}")
        return X, kind, column


class UserTransformer(_Transformer):
    """Turns users' names into their profiles in a trained model. An unknown user gets the population's profile.

    X is a sequence of names, or a data frame of one column or with the column `user`. `fit` learns nothing from it:
    it opens the model's current version as `model_`, and the features stay that version's until the next `fit`.
    """

    def __init__(self, model: Model | Location, *, user: str = "user", at: Time = None) -> None:
        self.model, self.user, self.at = model, user, at

    def fit(self, X: Any = None, y: Any = None) -> Self:
        model = self.model if isinstance(self.model, Model) else load(self.model)
        model.user_profiles([], self.at)  # Refuses a model without users, and a time that is none.
        if X is not None and (names := self._names(X)) and model.stored.users.numbers(names).max() < 0:
            raise InputError(f"the model has none of the users in X: it has names such as {model.users[0]!r}")
        self.model_ = model
        return self

    def transform(self, X: Any) -> Array:
        check_is_fitted(self)
        return self.model_.user_profiles(self._names(X), self.at)

    def _names(self, X: Any) -> list[str]:
        if not hasattr(X, "columns"):
            rows = _rows(X, "users")
            keys = {key for row in rows if isinstance(row, Mapping) for key in row}
            if keys and self.user not in keys:
                raise self._no_column(sorted(map(str, keys)))
            return [user_in(row.get(self.user) if isinstance(row, Mapping) else row) for row in rows]
        columns = _columns(X)
        if len(columns) > 1 and self.user not in columns:
            raise self._no_column(columns)
        return list(map(user_in, _column(X, self.user if len(columns) > 1 else columns[0])))

    def _no_column(self, columns: list[Any]) -> InputError:
        return InputError(f"X has no column {self.user!r}: pass user= one of {', '.join(map(str, columns))}")


def _rows(X: Any, what: str) -> list[Any]:
    if isinstance(X, str) or not isinstance(X, Iterable):
        raise InputError(f"X must be a sequence of {what} or a data frame, not {type(X).__name__}")
    return list(X[:, 0] if isinstance(X, np.ndarray) and X.shape[1:] == (1,) else X)


def _columns(frame: Any) -> list[Any]:
    return list(getattr(frame, "column_names", None) or frame.columns)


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

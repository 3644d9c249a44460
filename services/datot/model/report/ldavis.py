"""A model as pyLDAvis's prepared data."""

from typing import Any

import numpy as np

from datot.arrays import Array
from datot.errors import InputError
from datot.model.model import Model
from datot.model.tables import printable


def prepared(model: Model, options: dict[str, Any]) -> Any:
    try:
        import pyLDAvis
    except ModuleNotFoundError as error:
        raise InputError(
            'pyLDAvis is an extra: install it with pip install ".[pyldavis]" in datot\'s folder'
        ) from error
    if fixed := options.keys() & {"sort_topics", "start_index"}:
        raise InputError(f"{min(fixed)} cannot be set: topics keep the numbers that they have everywhere else")
    numbers = np.flatnonzero(model.stored.visible)
    if not len(numbers):
        raise InputError("every topic is hidden, so there is nothing to show")
    tokens = np.maximum(model.stored.topic_tokens[numbers], 1e-6)  # pyLDAvis divides by them.
    data = pyLDAvis.prepare(
        topic_term_dists=model.topic_words[numbers],
        # It uses documents only to size the topics, so one stands for all, whoever wrote them.
        doc_topic_dists=tokens[None] / tokens.sum(),
        doc_lengths=[tokens.sum()],
        # It writes words into a script element unescaped.
        vocab=[printable(word).replace("<", "＜") for word in model.vocabulary],
        term_frequency=model.stored.tables["word_totals"][:],
        sort_topics=False,
        **{"mds": _coordinates, "n_jobs": 1} | options,
    )
    # Its script takes token_table's topics as places from 1, so those stay, and the rest get datot's numbers.
    categories = {f"Topic{place}": f"Topic{number}" for place, number in enumerate(numbers, 1)}
    return data._replace(
        topic_coordinates=data.topic_coordinates.assign(topics=numbers),
        topic_info=data.topic_info.assign(
            Category=data.topic_info["Category"].map({"Default": "Default"} | categories)
        ),
        topic_order=numbers.tolist(),
    )


def _coordinates(topic_words: Any) -> Array:
    """pyLDAvis's own layout, which fails on one topic and can come out as complex numbers that it cannot save."""
    import pyLDAvis

    return np.real(pyLDAvis.js_PCoA(topic_words)) if len(topic_words) > 1 else np.zeros((1, 2))

"""The first λ: every topic is close to the words' frequencies, and differs from the others by noise."""

import numpy as np

from datot.arrays import Array
from datot.inference.compiled import kernel
from datot.inference.randomness import uniforms
from datot.inference.variational.state import ONE

NOISE = 0.1
EVEN_TOKENS = 100.0  # In every cell. ψ is so steep near 0 that without them noise would decide a rare word's topic.


@kernel
def scatter_words(word_tokens: Array, counts: Array, topics: int, key: np.uint64) -> None:
    for word in range(len(word_tokens)):
        for k in range(topics):
            noise = NOISE * (2 * uniforms(key, word * topics + k)[0] - 1)
            counts[word, k] = (word_tokens[word] / topics + EVEN_TOKENS) * (1 + noise) * ONE

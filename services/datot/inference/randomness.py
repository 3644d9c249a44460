"""Counter-based random numbers: SplitMix64 (Steele, Lea and Flood, 2014), read at any position.

A token's numbers depend on the seed, the sweep, its shard and its position, never on who draws them.
"""

from functools import lru_cache

import numpy as np

from datot.inference.compiled import inlined


@lru_cache(maxsize=4)
def sweep_key(seed: int, sweep: int) -> np.uint64:
    key: np.uint64 = np.random.SeedSequence([seed, sweep]).generate_state(1, np.uint64)[0]
    return key


@inlined
def random_bits(key: np.uint64, position: int) -> np.uint64:
    bits = key + np.uint64(position) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def uniforms(key: np.uint64, position: int) -> tuple[np.float32, np.float32]:
    """Two independent multiples of 2**-23 in [0, 1)."""
    bits, unit = random_bits(key, position), np.float32(2.0**-23)
    high, low = np.int32(bits >> np.uint64(41)), np.int32(bits & np.uint64(2**23 - 1))
    return np.float32(high) * unit, np.float32(low) * unit

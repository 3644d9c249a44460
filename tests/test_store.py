import numpy as np
import pytest

from datot.errors import StoreError
from datot.store import Store

ARRAYS = {
    "odd length": np.uint8([1, 2, 3]),
    "transposed": np.arange(6.0).reshape(2, 3).T,
    "strided": np.arange(9, dtype=np.int32)[::2],
    "scalar": np.array(2.5, np.float32),
    "empty": np.zeros((0, 4), bool),
}


def test_arrays_come_back_as_kernels_need_them():
    store = Store.temporary()
    store.put_arrays("key", ARRAYS)
    found = store.get_arrays("key")
    assert list(found) == list(ARRAYS)
    for name, array in found.items():
        np.testing.assert_array_equal(array, ARRAYS[name], strict=True)
        assert array.flags.carray


def test_any_changed_byte_or_length_of_arrays_is_noticed():
    store = Store.temporary()
    store.put_arrays("key", ARRAYS)
    data = bytes(store.get("key"))
    for at in range(len(data)):
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]):
            store.put("key", damaged)
            with pytest.raises(StoreError, match="key is damaged"):
                store.get_arrays("key")

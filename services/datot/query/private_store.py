"""A store whose files are copied before they are mapped."""

import mmap
import shutil
import tempfile

from datot.store import Store


class PrivateStore(Store):
    """A mapped file that is overwritten (as `cp -r` does), or deleted on a network volume, gives a process wrong
    bytes or kills it. A server must outlive that, so it maps a nameless copy, which goes when it is unmapped.
    """

    def map(self, key: str) -> mmap.mmap:
        assert self.folder, "only a folder can be mapped"
        with self._naming(key, "copy"), (self.folder / key).open("rb") as file, tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(file, copy, 1 << 20)
            copy.flush()
            return mmap.mmap(copy.fileno(), 0, access=mmap.ACCESS_READ)

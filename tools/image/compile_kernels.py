"""Fill numba's cache while the image is built, with the kernels of the workers and of the Query service."""

import datot
from datot.cluster.warm_up import warm_up

if __name__ == "__main__":
    warm_up()
    rows = [{"user": f"u{n % 5}", "year": 2000 + n, "text": "cats dogs birds"[5 * (n % 3) :]} for n in range(20)]
    datot.fit(datot.read(rows), topics=2, sweeps=2).warm_up()

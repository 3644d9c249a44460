"""Fill numba's cache while the image is built, by doing a little of everything that the services do."""

from pathlib import Path
from tempfile import TemporaryDirectory

import datot
from datot.cluster.warm_up import warm_up
from datot.training.engines import ENGINES


def access_log(folder: str, day: int) -> Path:
    request = '10.0.0.{user} - - [{day:02}/Mar/2024:10:{minute:02}:00 +0000] "GET /{page} HTTP/1.1" 200 1 "-" "Firefox"'
    pages = ["apples/pears", "boats/sails", "cats/dogs", "drums/flutes", "elms/oaks", "figs/dates", "gold/iron"]
    path = Path(folder, f"{day}.log")
    lines = (request.format(user=at % 5, day=day, minute=at, page=pages[at % len(pages)]) for at in range(60))
    path.write_text("\n".join(lines))
    return path


def main() -> None:
    warm_up()
    with TemporaryDirectory() as folder:
        for engine in ENGINES:
            out = Path(folder, engine)
            datot.fit(datot.read(access_log(folder, 1)), engine=engine, topics=2, sweeps=2).save(out)
            datot.update(out, access_log(folder, 2), sweeps=2)
            datot.forget(out, datot.load(out).users[:1])
            datot.load(out).warm_up()


if __name__ == "__main__":
    main()

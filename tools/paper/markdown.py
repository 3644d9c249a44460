"""Results as the tables of docs/paper.md."""


def print_table(title: str, header: list[str], rows: list[list[str]]) -> None:
    lines = [f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows)]
    print(f"### {title}", "", *lines, "", sep="\n", flush=True)

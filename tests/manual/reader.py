"""Types the examples of one page of the manual, in order, and fails with the first that does.

Run by the installed package's Python, in a folder with the files that the examples name.
"""

import re
import subprocess
import sys
import time
from pathlib import Path

SET_UP = re.compile(r"make |source |pip install |\.venv/|.*grpc_tools")  # Other tests do these.


def start_server(line):
    log = Path(f"server-{time.monotonic_ns()}.log")
    with log.open("w") as errors:
        server = subprocess.Popen(["bash", "-c", line], stdout=subprocess.DEVNULL, stderr=errors)
    while '"ready"' not in log.read_text():
        assert server.poll() is None, log.read_text()
        time.sleep(0.1)


def type_page(page):
    names, typed = {"__name__": "example"}, 0
    for language, block in re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE):
        for example in [block] if language == "python" else block.replace("\\\n", "").splitlines():
            print(f"{page.name}: {example}", flush=True)
            command = example.partition("  #")[0].strip()
            if language == "python":
                exec(example, names)
            elif command.endswith("&"):
                start_server(command.removesuffix("&"))
            elif SET_UP.match(command):
                continue
            else:
                subprocess.run(["bash", "-o", "pipefail", "-c", command], check=True, stdout=subprocess.DEVNULL)
            typed += 1
    assert typed, "the page has no example"


if __name__ == "__main__":
    type_page(Path(sys.argv[1]))

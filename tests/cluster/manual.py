"""An operator who types the commands of docs/kubernetes.md."""

import os
import re
import signal
import subprocess
import sysconfig

from tests.chart.rendering import ROOT

_SECTIONS = re.split(r"^## (.+)\n", (ROOT / "docs/kubernetes.md").read_text(), flags=re.MULTILINE)[1:]
COMMANDS = {
    title: "".join(re.findall(r"^```sh\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    for title, text in zip(_SECTIONS[::2], _SECTIONS[1::2], strict=True)
}
_DONE = "-- done --"


class Terminal:
    """One shell, which ends at the first command that fails."""

    def __init__(self, namespace, folder):
        self.folder = folder
        (folder / "charts").symlink_to(ROOT / "charts")
        path = f"{sysconfig.get_path('scripts')}{os.pathsep}{os.environ['PATH']}"
        self._shell = subprocess.Popen(
            ["bash", "-euo", "pipefail"],
            cwd=folder,
            env=namespace.environment | {"IMAGE": namespace.image, "PATH": path},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def follow(self, section):
        """Like a person, it lets a port's forward start before it goes on."""
        pause = "> forward &\ntimeout 120 sh -c 'until grep -qs Forwarding forward; do sleep 0.2; done'; rm forward"
        return self.type(COMMANDS[section].replace("> /dev/null &", pause))

    def type(self, commands):
        assert commands
        # Commands in the background would keep the output open after the shell's end.
        self._shell.stdin.write(
            f"trap 'echo; echo {_DONE} $?' EXIT\n{{\n{commands}\n}} < /dev/null\necho; echo {_DONE} 0\n"
        )
        self._shell.stdin.flush()
        output = ""
        while (line := self._shell.stdout.readline()) and not line.startswith(_DONE):
            output += line
        print(commands, output, sep="\n")
        assert line == f"{_DONE} 0\n"
        return output

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self._shell:
            os.killpg(self._shell.pid, signal.SIGKILL)

"""What a `Caller` runs. Its arguments are the Service's address, `ask` or `load`, and a user."""

import json
import select
import sys
import time
from collections import Counter

import datot

CALLS_APART, MOST_ROUNDS = 0.04, 30_000


def ask(client, user):
    weights = [interest.weight for interest in client.interests(user).interests]
    return {"fingerprint": client.info().fingerprint, "weights": weights}


def load(client, user):
    """Until standard input closes."""
    outcomes, slowest = Counter(), 0
    print("started", flush=True)
    for _ in range(MOST_ROUNDS):
        for call, argument in [(client.interests, user), (client.infer, "the treaty, the navy and a zyzzyva")]:
            began = time.monotonic()
            try:
                outcomes[f"version {call(argument).model_version}"] += 1
            except datot.DatotError as error:
                outcomes[repr(error)] += 1
            slowest = max(slowest, time.monotonic() - began)
        if select.select([sys.stdin], [], [], CALLS_APART)[0]:
            print(f"{dict(outcomes)}; the slowest call took {slowest:.2f} s", file=sys.stderr)
            return outcomes
    sys.exit("the load was never stopped")


if __name__ == "__main__":
    address, action, user = sys.argv[1:]
    with datot.connect(address, token_file="/query/token", tls_ca="/query/ca.crt") as client:
        print(json.dumps({"ask": ask, "load": load}[action](client, user)))

"""A service with a method of each shape, as a program. A request's text says what to do."""

import argparse
import itertools
import signal
import sys
import threading
import time

from google.protobuf import descriptor_pb2, descriptor_pool, wrappers_pb2

from datot import errors
from datot.rpc.logs import log, log_as_json
from datot.rpc.settings import Settings, add_server_flags

Text = wrappers_pb2.StringValue


def describe():
    file = descriptor_pb2.FileDescriptorProto(name="toy.proto", package="toy", syntax="proto3")
    file.dependency.append(wrappers_pb2.DESCRIPTOR.name)
    service, text = file.service.add(name="Toy"), f".{Text.DESCRIPTOR.full_name}"
    for name, (sends, receives) in zip(["Do", "Count", "Join", "Echo"], itertools.product([0, 1], [0, 1]), strict=True):
        service.method.add(
            name=name, input_type=text, output_type=text, client_streaming=bool(sends), server_streaming=bool(receives)
        )
    return descriptor_pool.Default().AddSerializedFile(file.SerializeToString()).services_by_name["Toy"]


TOY = describe()


class Toy:
    def __init__(self):
        self.attempts = itertools.count(1)

    def Do(self, request, context):
        verb, _, rest = request.value.partition(" ")
        if verb == "sleep":
            log("sleeping")
            time.sleep(float(rest))
        if verb == "thread":
            return Text(value=threading.current_thread().name)
        if verb == "sigterm":
            signal.pthread_kill(threading.get_ident(), signal.SIGTERM)
        if verb == "crash":
            raise KeyError(rest)
        if verb == "damaged":
            raise errors.DamagedModelError("s3://a/b", rest)
        if verb.endswith("Error"):
            raise getattr(errors, verb)(rest)
        if verb == "flaky" and next(self.attempts) % 3:
            raise errors.StoreError("not this time")
        return Text(value=context.peer()) if verb == "peer" else request

    def Count(self, request, context):
        yield from (Text(value=str(number)) for number in range(2))
        yield self.Do(request, context)

    def Join(self, requests, context):
        return Text(value="".join(request.value for request in requests))

    def Echo(self, requests, context):
        yield from requests


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    add_server_flags(parser)
    parser.add_argument("--prepare", type=float, default=0)
    args = parser.parse_args()
    log_as_json("toy")
    from datot.rpc.server import Server

    def prepare():
        log("preparing", probe_port=server.probe_port)
        time.sleep(args.prepare)

    try:
        server = Server(TOY, Toy(), Settings.from_arguments(args), threads=2)
        server.run(prepare)
    except errors.InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)

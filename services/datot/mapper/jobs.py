"""A job's work before any sampling: from its inputs, or its model, to a corpus and a plan."""

from concurrent.futures import ThreadPoolExecutor, as_completed
from copy import deepcopy
from typing import Any

from datot.cluster.outcomes import DEADLINE, raise_fault
from datot.cluster.sessions import Session
from datot.cluster.specs import ForgetOptions, files_among, given_in, options_of
from datot.corpus.corpus import Corpus
from datot.corpus.prepare import prepare
from datot.corpus.reading.tally import Tally
from datot.errors import InputError
from datot.mapper import inputs
from datot.mapper.preparation import prepare_across
from datot.mapper.steps import Reader, SharedScratch, help_with, reading_options
from datot.model.model import Model, load
from datot.model.versions import content_of, current_version
from datot.options import Options, ReadOptions, UpdateOptions
from datot.rpc.connection import Connection
from datot.rpc.credentials import Credentials
from datot.store import Store
from datot.training.defaults import advice, resolve
from datot.training.fit import plan_fit
from datot.training.forget import prepare_forgetting
from datot.training.forgotten import without_forgotten
from datot.training.revision import Prepared
from datot.training.update import prepare_update
from datot.v1.mapper_pb2 import DESCRIPTOR, HelpRequest, PrepareRequest
from datot.v1.master_pb2 import JobSpec
from datot.v1.worker_pb2 import Outcome


class Preparer:
    def __init__(self, session: Session[Any], request: PrepareRequest, threads: int, credentials: Credentials) -> None:
        self._session, self._request, self._spec, self._credentials = session, request, request.spec, credentials
        self._folder, self._finder = Store(request.folder), inputs.Finder(request.roots, request.state)
        self._given = given_in(request.spec)
        self._threads = min(threads, self._given.get("threads", threads))
        self._files = {name: inputs.to_json(self._finder.file(self._given[name])) for name in files_among(self._given)}
        self._notices: list[str] = []

    def run(self) -> Outcome:
        with reading_options(self._given | {"threads": self._threads}, self._files) as given:
            options = options_of(self._spec.kind, given)
            if self._spec.kind == JobSpec.KIND_TRAIN:
                return self._train(*options)
            revised = self._update(*options) if self._spec.kind == JobSpec.KIND_UPDATE else self._forget(*options)
        if revised is None:
            return Outcome(notices=[*self._notices, "There is nothing to change, so the model is as it was."])
        plan = plan_fit(revised.corpus, revised.options, revised.start)
        return Outcome(plan=plan.to_json(), corpus=str(revised.corpus.store), notices=self._notices)

    def _train(self, reading: ReadOptions, options: Options) -> Outcome:
        corpus = self._read(reading)
        notices, kept = list(corpus.notices), self._folder.child("remaining")
        corpus = without_forgotten(Store(self._spec.out), corpus, kept, self._threads, notices.append)
        notices, options = [*notices, *advice(options, corpus)], resolve(options, corpus)
        notices.append(f"Training {options.model} with {options.topics:,} topics on {corpus}.")
        return Outcome(plan=plan_fit(corpus, options).to_json(), corpus=str(corpus.store), notices=notices)

    def _read(self, reading: ReadOptions) -> Corpus:
        found, store, check = Tally(), self._folder.child("corpus"), self._session.check
        sources = self._finder.sources(self._spec.inputs, reading, found)

        def read() -> Reader:
            reader = Reader(sources, reading, check)
            reader.tally = deepcopy(found)
            return reader

        if not self._request.helpers:
            return prepare(read(), reading, store, self._threads)
        mappers, scratch = len(self._request.helpers) + 1, SharedScratch(self._folder.child("scratch"), check)
        return prepare_across(mappers, self._spread, read, sources, reading, self._files, scratch, store)

    def _spread(self, step: str, parts: int) -> None:
        def do(part: int) -> None:
            scratch = str(self._folder.child("scratch"))
            request = HelpRequest(epoch=self._session.epoch, scratch=scratch, step=step, part=part)
            if part == 0:
                return help_with(request, self._session.check, self._threads)
            address, service = self._request.helpers[part - 1], DESCRIPTOR.services_by_name["Mapper"]
            with Connection(address, service, self._credentials, retry=False) as helper:
                self._session.on_close(helper.close)
                raise_fault(helper.call("Help", request, DEADLINE))

        pool = ThreadPoolExecutor(parts, "datot-step")
        try:
            for done in as_completed([pool.submit(do, part) for part in range(parts)]):
                done.result()
        finally:
            pool.shutdown(wait=False)  # After a failure, the end of the epoch stops the others.

    def _update(self, options: UpdateOptions) -> Prepared | None:
        model, found, out = load(self._spec.model), Tally(), Store(self._spec.out)
        remembered = Corpus.open(model.state().child("corpus")).ledger.reading.get("aliases")
        if remembered and not options.aliases and self._spec.inputs:
            try:
                self._finder.file(remembered)
            except InputError as error:
                raise InputError(f"the model was read with aliases, so give --aliases again: {error}") from None
        sources = self._finder.sources(self._spec.inputs, options, found) if self._spec.inputs else []
        self._notices += found.notices()
        with inputs.as_files(sources) as files:
            revised = prepare_update(model, files or None, options, self._folder, out, self._notices.append)
        if revised is None and self._spec.out != self._spec.model and not _is_current_in(out, model):
            self._session.check()
            model.save(self._spec.out)
        return revised

    def _forget(self, options: ForgetOptions) -> Prepared | None:
        model, users = load(self._spec.model), list(self._spec.users)
        return prepare_forgetting(model, users, options.even_unknown, self._threads, self._folder, self._notices.append)


def _is_current_in(out: Store, model: Model) -> bool:
    """A copy bears no job's stamp, so this is how a job that is run again finds it made."""
    try:
        return content_of(out, current_version(out)) == content_of(model.stored.location, model.version)
    except InputError:
        return False

"""What a job may read, and how the master judges its workers and its own past, each without a process."""

from types import SimpleNamespace

import pyarrow as pa
import pytest

import datot
from datot.cluster.epochs import claim_epoch
from datot.cluster.sessions import Session, Worker
from datot.cluster.stamps import mark_of, published_by, stamp
from datot.corpus.reading.tally import Tally
from datot.errors import InputError, StoreError
from datot.mapper.inputs import Finder
from datot.mapper.jobs import Preparer
from datot.mapper.steps import SharedScratch
from datot.master import roster
from datot.master.attempt import Attempt
from datot.master.book import RECORDED_INPUTS, Book
from datot.master.limits import Limits
from datot.master.run import Run
from datot.master.service import Master
from datot.model.versions import STATE, add_version, kept_versions
from datot.options import ReadOptions
from datot.store import Store
from datot.v1.mapper_pb2 import PrepareRequest
from datot.v1.master_pb2 import Job, JobRecord, JobSpec, UploadRequest
from datot.v1.worker_pb2 import Destination, Epoch, Outcome, StatusResponse, Turn


@pytest.fixture
def bucket(tmp_path):
    """A URL whose objects include the master's state."""
    for key in ("logs/a.csv", "state/uploads/mine/b.csv", "state/uploads/theirs/c.csv"):
        Store(tmp_path).put(key, b"text\nwords\n")
    return tmp_path.as_uri()


def finder_in(bucket):
    return Finder([bucket, f"{bucket}/state/uploads/mine"], f"{bucket}/state")


@pytest.mark.parametrize("pattern", ["", "/**/*.csv"])
def test_a_listing_of_a_bucket_leaves_out_the_masters_state(bucket, pattern):
    found = finder_in(bucket).sources([bucket + pattern, f"{bucket}/state/uploads/mine"], ReadOptions(), Tally())
    assert [file.path for file in found] == [f"{bucket}/logs/a.csv", f"{bucket}/state/uploads/mine/b.csv"]


def test_a_doubled_slash_is_no_way_into_the_state(bucket):
    with pytest.raises(InputError, match="outside"):
        finder_in(bucket).file(f"{bucket}//state/uploads/theirs/c.csv")


def test_a_job_does_not_take_the_model_of_an_earlier_one_with_its_id(tmp_path):
    state, out = Store(tmp_path / "state"), Store(tmp_path / "model")
    earlier, later = (Job(id="same", create_time={"seconds": seconds}) for seconds in (1, 2))
    claim_epoch(state, 1, b"master")

    def write(version):
        destination = Destination(location=str(out), job=mark_of(earlier), state=str(state))
        stamp(version.child(STATE), destination, Epoch(number=1))
        return {"fingerprint": "f"}

    add_version(out, write)
    assert (published_by(earlier, out), published_by(later, out)) == ((1, "f"), None)


def test_a_job_that_has_waited_its_longest_starts_with_the_workers_it_has(tmp_path):
    workers = SimpleNamespace(survey=lambda: None, of=lambda role: ["one"], silent={})
    office = SimpleNamespace(book=Book(Store(tmp_path)), roster=workers, limits=Limits(wait=0.1, patience=600))
    stages = []
    job, progress = Job(spec=JobSpec(out=str(tmp_path))), SimpleNamespace(enter=stages.append)
    Attempt(job, office, progress, lambda: None)._gather(lambda: 2)
    assert set(stages) <= {"waiting for workers"}


def test_a_job_whose_survivors_fail_too_waits_for_all_its_mappers(tmp_path):
    fleet, record = SimpleNamespace(want=lambda _: 4), JobRecord(job=Job(spec=JobSpec(out=str(tmp_path))))
    run = Run(record, SimpleNamespace(book=Book(Store(tmp_path)), roster=SimpleNamespace(fleet=fleet), limits=Limits()))
    run._first_attempt = False
    for expected in (0, 4):
        run._count_fault("worker", "a mapper is lost")
        assert run._expected_mappers() == expected


def test_a_piece_with_a_changed_word_is_refused(tmp_path):
    scratch, rows = SharedScratch(Store(tmp_path), lambda: None), pa.record_batch({"words": [[0x61616161]]})
    scratch.put("piece", rows)
    assert scratch.get("piece") == rows
    (tmp_path / "piece").write_bytes((tmp_path / "piece").read_bytes().replace(b"aaaa", b"aaab"))
    with pytest.raises(StoreError, match="damaged"):
        scratch.get("piece")


def test_an_update_that_only_copies_does_so_once_however_often_it_is_run(tmp_path):
    file, model, out = (str(tmp_path / name) for name in ("rows.csv", "model", "out"))
    (tmp_path / "rows.csv").write_text("user,text\na,x y z\nb,x y w\n")
    datot.fit(datot.read(file, tokenizer="whitespace"), topics=2, sweeps=2, out=model, progress=False)
    spec = JobSpec(kind=JobSpec.KIND_UPDATE, model=model, inputs=[file], out=out)
    request = PrepareRequest(spec=spec, roots=[file], state=str(tmp_path / "state"), folder=str(tmp_path / "work"))
    for _ in range(2):
        assert not Preparer(Session(Epoch()), request, 1, None).run().plan
    assert kept_versions(Store(out)) == [1]


def test_a_scrape_is_not_work_and_work_is_seen_after_any_rest(monkeypatch):
    clock, status = SimpleNamespace(now=0), StatusResponse(version=roster.VERSION)
    monkeypatch.setattr(roster, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(roster.Post, "connect", lambda *_: SimpleNamespace(call=lambda *_: status))
    workers = roster.Roster(SimpleNamespace(mappers=lambda: ["a:1"], reducers=list), None, 30)

    def busy_at_after(*cpu_seconds):
        for used in cpu_seconds:
            clock.now += 1
            status.cpu_seconds += used
            workers.survey()
        return workers.available[0].busy_at

    assert busy_at_after(*([0.002] * 14 + [0.02]) * 20) == 1
    assert busy_at_after(0.5) == clock.now
    assert busy_at_after(*[0.02] * 30) > clock.now - 10  # It mostly waits for a slow store.


def test_a_job_that_uploads_too_much_leaves_no_file(tmp_path):
    master = Master()
    master.office = SimpleNamespace(book=Book(Store(tmp_path)), limits=Limits(upload_limit=1e-6))

    def upload(name):
        master.Upload(iter([UploadRequest(request_id="r", name=name, data=bytes(600), last=True)]), None)

    upload("first")
    with pytest.raises(InputError, match="may upload"):
        upload("second")
    assert not Store(tmp_path).keys("uploads")


def test_many_files_are_uploaded_with_the_listings_of_one(tmp_path, monkeypatch):
    master, refreshes = Master(), []
    master.office = SimpleNamespace(book=Book(Store(tmp_path)), limits=Limits(upload_limit=1e-6))
    monkeypatch.setattr(Book, "refresh", lambda book: refreshes.append(book))
    for name in "abcdeabcde":  # A file that is sent again counts once.
        master.Upload(iter([UploadRequest(request_id="r", name=name, data=bytes(200), last=True)]), None)
    assert (len(refreshes), len(Store(tmp_path).keys("uploads"))) == (1, 5)


@pytest.mark.parametrize("files", [RECORDED_INPUTS - 1, RECORDED_INPUTS, 5000])
def test_a_record_stays_small_and_another_master_still_finds_every_input(tmp_path, files):
    book, spec = Book(Store(tmp_path)), JobSpec(inputs=map(str, range(files)), out="model")
    record = book.add(JobRecord(job=Job(id="job", spec=spec, state=Job.STATE_QUEUED), digest=b"digest"))
    assert record.job.spec.inputs == spec.inputs[:RECORDED_INPUTS]
    assert Book(Store(tmp_path)).whole_spec("job") == spec
    book.end(record, Job.STATE_CANCELLED)
    assert Store(tmp_path).keys() == ["ended/job"]


def test_a_worker_does_no_work_for_a_caller_who_left_before_the_call_began():
    worker, turn, done = Worker(threads=1), Turn(epoch=Epoch(cluster="c", number=1), number=1), []
    outcome = worker.take(turn, SimpleNamespace(add_callback=lambda _: False), done.append)
    assert (outcome.fault, done) == (Outcome.FAULT_PEER, [])
    assert worker.session(turn.epoch).closed

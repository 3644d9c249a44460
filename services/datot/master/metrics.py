"""What the master reports to Prometheus. The gauges of a job are 0 while there is none."""

from prometheus_client import Counter, Gauge

JOBS = Gauge("datot_jobs", "Jobs that the master knows.", ["state"])
FINISHED = Counter("datot_jobs_finished", "Jobs that this process has ended.", ["state"])
RECOVERIES = Counter("datot_recoveries", "Returns to a checkpoint after a fault.", ["cause"])
REGROUPINGS = Counter("datot_regroupings", "Changes of a job's workers without a fault.")
WORKERS = Gauge("datot_workers", "Workers that answer.", ["role"])
LEADING = Gauge("datot_master_leading", "1 if this master runs the jobs.")
SWEEP = Gauge("datot_job_sweep", "Sweeps done.")
SWEEPS = Gauge("datot_job_sweeps", "Sweeps expected in all.")
FIT = Gauge("datot_job_fit", "The joint log-likelihood a token.")
SPEED = Gauge("datot_job_tokens_per_second", "Over the latest sweeps.")
CHECKPOINT_AGE = Gauge("datot_job_checkpoint_age_seconds", "The sampling that a fault would lose.")
PROGRESS_AGE = Gauge("datot_job_progress_age_seconds", "Since the job last got further than ever before.")

# Prometheus's rate() misses the first increase of a series that did not start at zero.
for _cause in ("worker", "stall", "store", "master", "error"):
    RECOVERIES.labels(_cause)
for _state in ("succeeded", "failed", "cancelled"):
    FINISHED.labels(_state)

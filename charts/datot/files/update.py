"""The CronJob's command. Its arguments are the inputs as JSON, the model, and any flags."""

import json
import os
import re
import sys
from datetime import UTC, datetime, timedelta

from datot.cli import main

patterns, model, *flags = sys.argv[1:]
yesterday = datetime.now(UTC) - timedelta(days=1)
inputs = [re.sub("%[Ymd]", lambda code: yesterday.strftime(code[0]), pattern) for pattern in json.loads(patterns)]
# With the Job's id, a pod that replaces a lost one on the same day watches the same job.
request = f"--request-id={os.environ['JOB_UID']}-{yesterday:%F}"
sys.exit(main(["jobs", "submit", "update", model, *inputs, "--remote", "--watch", request, *flags]))

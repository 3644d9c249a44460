import sys

from datot.cli import main

sys.exit(main())

import sys

from zteam.cli import main

sys.exit(main())

import sys

from radialis.cli import main

sys.exit(main())

import sys

from longline.cli import main

sys.exit(main())

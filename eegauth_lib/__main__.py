"""`python -m eegauth_lib` is the `eegauth` command."""

from .cli import main

if __name__ == "__main__":
    raise SystemExit(main())

"""``python -m vario_lab`` is the ``vario-lab`` command."""

from .cli import main

if __name__ == "__main__":
    raise SystemExit(main())

"""Times `smtl demo` from start to exit, once its kernels are cached."""

from benchmarks.timing import row, seconds
from tests.support import run_smtl

LIMIT = 60


def main():
    (taken,) = seconds(lambda: run_smtl("demo", check=True), runs=3)
    row("`smtl demo`", taken, "a minute", LIMIT, 1)


if __name__ == "__main__":
    main()

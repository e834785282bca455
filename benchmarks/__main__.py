"""The figures of docs/speed.md, each part in a process of its own. It needs a quiet machine."""

import os
import subprocess
import sys

from numba.core.codegen import get_host_cpu_features

ONE_THREAD = dict.fromkeys(["POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
# Given a processor's name alone, numba would go on using this machine's features.
AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+bmi,+bmi2,+fma,+lzcnt,+popcnt",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENBLAS_CORETYPE": "Haswell",
}


def run(title, module, settings, *parts):
    print(f"\n{title}\n", flush=True)
    command = [sys.executable, "-m", f"benchmarks.{module}", *parts]
    subprocess.run(command, env=os.environ | settings, check=True)


run("On this processor", "speed", ONE_THREAD)
if "+avx512f" in get_host_cpu_features():
    run("With AVX2 alone", "speed", ONE_THREAD | AVX2)
run("Margins, clock bounds and quantifiers", "signals", ONE_THREAD)
run("First runs and sweeps", "first_runs_and_sweeps", ONE_THREAD)
run("The main job", "main_job", ONE_THREAD)
run("`rules` against learners of trees", "rules", ONE_THREAD)
run("`diff` and `why`", "diff_and_why", ONE_THREAD, "times")
run("Plans and learned formulas", "plans_and_formulas", ONE_THREAD)
run("Large searches", "searches", ONE_THREAD)
run("JSON Lines and XES", "logs", {})
run("In memory", "scale", {}, "in_memory")
run("Streamed", "scale", {}, "streamed")  # apart, as a child's peak memory starts at its parent's

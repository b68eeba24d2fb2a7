"""Times each job on one thread, checks that the answers agree, and writes the table into docs/performance.md."""

import re
import timeit

import cv2
import numpy as np

import ocelli

from . import ROOT, nuclei, objects, words

ROUNDS, CALLS = 15, 3

cv2.setNumThreads(1)
ocelli.set_num_threads(1)
lines = ["| job | peers | peers, ms | Ocelli, ms | speed-up | agreement |", "|---|---|--:|--:|--:|---|"]
for job in nuclei.job(), objects.job(), words.job():
    agreement = job.compare(job.ours(), job.theirs())
    turns = [[timeit.timeit(steps, number=CALLS) for steps in (job.ours, job.theirs)] for _ in range(ROUNDS)]
    ours, theirs = np.median(turns, axis=0) * 1e3 / CALLS
    lines.append(f"| {job.name} | {job.peers} | {theirs:.3g} | {ours:.3g} | {theirs / ours:.1f}× | {agreement} |")

table, page = "\n".join(lines), ROOT / "docs/performance.md"
print(table)
marks = r"(<!-- written by cargo xtask bench peers jobs -->).*?(<!-- end -->)"
page.write_text(re.sub(marks, rf"\1\n\n{table}\n\n\2", page.read_text("utf-8"), count=1, flags=re.DOTALL), "utf-8")

# SPDX-License-Identifier: MIT
"""The cost of a poll, against the threads that exist and against those that ran."""

from common import crowd, interleaved, started


def measure():
    with started() as processes:
        def case(sleeping, waking):
            def run():
                with crowd(processes, sleeping, waking, 40):
                    return processes.run("polls", 21, 50_000).facts[0]["poll_ns"] / 1000
            return run
        us = interleaved({"few": case(100, 20), "many": case(10_000, 20),
                          "200": case(0, 200), "2000": case(0, 2000)}, 5)
    yield (f"a poll with 10,000 sleeping threads against 100 ({us['many']:.0f} and "
           f"{us['few']:.0f} us)", us["many"] / us["few"], "<= 1.2")
    yield (f"a poll after 2,000 threads ran against 200 ({us['2000']:.0f} and {us['200']:.0f} us)",
           us["2000"] / us["200"], "<= 10")

from benchmark.speed import networks
from benchmark.speed.timing import Options


def test_the_quick_suite_sets_every_job_beside_the_stock_loop():
    timings = list(networks.run(Options(quick=True)))
    assert [timing.job.partition(",")[0] for timing in timings] == 3 * ["GoogLeNet"] + 2 * ["morphnet"]
    assert all("stock" in timing.peer and timing.peer_seconds > 0 for timing in timings)

"""Work that is shared between threads comes out as if one had done it."""

import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from radialis.solver.joining import fronts
from radialis.threads import in_parallel, one_blas_thread

LARGE = 1e12


@pytest.fixture
def two_cores():
    with threadpool_limits(2, "blas"), one_blas_thread():
        yield


def thread_of(_):
    return threading.get_ident()


def test_large_work_runs_side_by_side_and_keeps_its_order(two_cores):
    both = threading.Barrier(2, timeout=20)
    for _ in range(2):  # the core comes back
        assert in_parallel(lambda k: (both.wait(), k * k)[1], range(6), LARGE) == [0, 1, 4, 9, 16, 25]


def test_small_work_and_solves_side_by_side_start_no_thread(two_cores, monkeypatch):
    monkeypatch.setattr(threading, "Thread", None)
    assert set(in_parallel(thread_of, range(9), 1e3)) == {threading.get_ident()}
    with one_blas_thread():
        assert set(in_parallel(thread_of, range(9), LARGE)) == {threading.get_ident()}


def test_the_first_items_error_is_raised_though_it_comes_last(two_cores):
    failed = threading.Event()

    def fail(number):
        failed.set() if number else failed.wait(20)
        raise ValueError(number)

    with pytest.raises(ValueError, match="0"):
        in_parallel(fail, range(2), LARGE)


def test_an_interruption_ends_the_maps_within_a_map(two_cores):
    started, done = threading.Event(), []

    def step(number):
        started.set()
        done.append(threading.Event().wait(0.01))

    def work(number):
        if number:
            return in_parallel(step, range(2000), LARGE)
        started.wait(20)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        in_parallel(work, range(2), LARGE)
    assert 0 < len(done) < 2000


def test_a_front_in_strips_is_right_and_the_same_on_any_number_of_cores():
    random = np.random.default_rng(0)
    blocks = [([(0, 90), (150, 700)], random.normal(size=(640, 640))), ([(40, 400)], random.normal(size=(360, 360)))]
    matrix, sides, found = np.zeros((700, 700)), random.normal(size=(700, 2)), []
    for runs, block in blocks:
        own = np.concatenate([np.arange(*run) for run in runs])
        matrix[np.ix_(own, own)] += block
    for cores in (1, 2):
        with threadpool_limits(cores, "blas"), one_blas_thread():
            first, rest = fronts.merged(blocks, 120, float)
            both = [first, fronts.merged([rest], 700, float)[0]]
            found.append([fronts.solve(both, sides.copy()), fronts.solve_transposed(both, sides.copy())])
    assert np.array_equal(*found)
    assert np.abs([matrix @ found[0][0] - sides, matrix.T @ found[0][1] - sides]).max() < 1e-7

"""One long task among the threads of a parallel map."""

import threading
import weakref
from contextlib import suppress
from itertools import count

import numpy as np
import pytest

from svkit.engine.parallel import thread_map, thread_pool
from svkit.threads import Stopped, spread


def squares(_, length):
    return list(spread(lambda value: value * value, spread(abs, range(0, -length, -1))))


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_results_keep_their_order_whether_threads_are_idle_or_not(threads):
    for lengths in ([300], [0, 1, 2, 90, 3, 70, 80, 60, 50, 40, 30]):
        expected = [[value**2 for value in range(length)] for length in lengths]
        assert list(thread_map(squares, None, lengths, threads)) == expected
    assert squares(None, 4) == [0, 1, 4, 9]


def test_the_parts_of_one_task_run_at_the_same_time():
    meeting = threading.Barrier(3, timeout=60)
    (places,) = thread_map(lambda *_: sorted(spread(lambda _: meeting.wait(), range(3))), None, [0], 3)
    assert places == [0, 1, 2]


def test_a_busy_pool_holds_only_a_few_items():
    meeting = threading.Barrier(2, timeout=60)

    def task(*_):
        meeting.wait()
        held = [weakref.ref(item) for item in spread(np.asarray, (np.zeros(1) for _ in range(200)))]
        alive = sum(item() is not None for item in held)
        meeting.wait()
        return alive

    assert max(thread_map(task, None, [0, 1], 2)) < 5


@pytest.mark.parametrize("threads", [1, 3])
def test_a_failed_part_fails_its_task(threads):
    with pytest.raises(ZeroDivisionError):
        list(thread_map(lambda *_: list(spread(lambda value: 1 / (value - 7), range(20))), None, [0], threads))


def test_ctrl_c_does_not_wait_for_a_call_that_is_under_way():
    started, released = threading.Event(), threading.Event()
    with suppress(KeyboardInterrupt), thread_pool(1) as pool:
        call = pool.submit(lambda: started.set() or released.wait(60))
        started.wait()
        raise KeyboardInterrupt
    assert call.running()
    released.set()


def test_an_endless_task_ends_when_nobody_waits_for_it():
    started = threading.Event()
    results = thread_map(
        lambda _, endless: all(spread(lambda _: not started.set(), count())) if endless else started.wait(),
        None,
        [False, True],
        2,
    )
    assert next(results)
    results.close()  # waits for the threads


@pytest.mark.parametrize("threads", [1, 2])
def test_an_endless_task_ends_when_its_experiment_stops(threads):
    checks = count()

    def check():
        if next(checks) > 50:
            raise Stopped

    with pytest.raises(Stopped):
        list(thread_map(lambda *_: sum(spread(abs, count())), None, [0], threads, check=check))


def test_a_map_on_one_thread_keeps_the_helpers_of_the_task_around_it():
    meeting = threading.Barrier(2, timeout=60)

    def inner(*_):
        return sorted(spread(lambda _: meeting.wait(), range(2)))

    assert list(thread_map(lambda *_: list(thread_map(inner, None, [0], 1)), None, [0], 2)) == [[[0, 1]]]

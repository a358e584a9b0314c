import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tocsin import computing as module
from tocsin.computing import computing, giving_way, giving_way_when_read, wait_for_a_lull

STEP = 0.0001


class Machine:
    """Stands in for `time`. A rival that wants to run does so once the work lets it."""

    def __init__(self):
        self.now = self.worked = self.rivals_worked = self.rested = 0.0
        self.rival_runs_for = 0.0
        self.longest_turn = self._turn = 0.0

    def work(self):
        self.now += STEP
        self.worked += STEP
        self._turn += STEP
        self.longest_turn = max(self.longest_turn, self._turn)

    def sleep(self, seconds):
        self._turn = 0
        self.rested += seconds
        self.now += max(seconds, self.rival_runs_for)
        self.rivals_worked += self.rival_runs_for

    def monotonic(self):
        return self.now

    def thread_time(self):
        return self.worked

    def process_time(self):
        return self.worked + self.rivals_worked


@pytest.fixture
def machine(monkeypatch):
    monkeypatch.setattr(module, "time", machine := Machine())
    return machine


def through_items(machine, steps):
    for _ in giving_way(range(steps)):
        machine.work()


def by_a_stopwatch(machine, steps):
    stopwatch = giving_way_when_read(machine.monotonic)
    for _ in range(steps):
        assert stopwatch() == machine.now
        machine.work()


@pytest.fixture(params=[through_items, by_a_stopwatch])
def work(request, machine):
    return lambda steps: request.param(machine, steps)


def test_long_work_leaves_most_of_the_time_to_a_rival(machine, work):
    machine.rival_runs_for = 0.001
    with computing():
        work(1_000)
    assert machine.worked / machine.now < 0.15
    assert machine.longest_turn < 0.0025


def test_it_does_not_rest_while_no_other_thread_wants_to_run(machine, work):
    with computing():
        work(1_000)
    assert machine.rested == 0
    assert machine.longest_turn < 0.0025


def test_it_keeps_a_tenth_of_the_time_however_busy_the_others_are(machine, work):
    machine.rival_runs_for = 0.02
    with computing():
        work(10_000)
    assert machine.worked / machine.now == pytest.approx(0.1, abs=0.01)


def test_short_work_never_gives_way_however_long_it_has_waited_for_the_store(machine, work):
    machine.rival_runs_for = 0.001
    with computing():
        machine.now += 0.005
        work(15)
    assert machine.rivals_worked == 0


def test_a_thread_that_is_not_computing_never_gives_way(machine, work):
    machine.rival_runs_for = 0.001
    with computing(), ThreadPoolExecutor(1) as other:
        other.submit(work, 1_000).result()
    work(1_000)
    assert machine.rivals_worked == 0


def test_a_wait_for_a_lull_ends_when_the_rivals_do(machine, monkeypatch):
    turns, sleep = [0.001, 0.002, 0, 0.001], machine.sleep

    def let_a_rival_run(seconds):
        machine.rival_runs_for = turns.pop(0)
        sleep(seconds)

    monkeypatch.setattr(machine, "sleep", let_a_rival_run)
    wait_for_a_lull(1)
    assert machine.now == pytest.approx(0.003)


def test_a_wait_for_a_lull_gives_up_if_there_is_none(machine):
    machine.rival_runs_for = 0.001
    wait_for_a_lull(0.0155)
    assert machine.now == pytest.approx(0.016)


def test_long_work_rests_for_as_long_as_a_lull_is_awaited(machine, work, monkeypatch):
    def rests():
        rested = machine.rested
        with computing():
            work(100)
        return machine.rested > rested

    def work_meanwhile(_):
        monkeypatch.setattr(machine, "sleep", sleep)
        meanwhile.append(rests())

    sleep, meanwhile = machine.sleep, []
    monkeypatch.setattr(machine, "sleep", work_meanwhile)
    wait_for_a_lull(0)
    assert meanwhile == [True]
    assert not rests()


def test_threads_switch_often_until_the_last_has_finished_computing():
    def compute():
        with computing():
            pass

    usual = sys.getswitchinterval()
    with computing(), ThreadPoolExecutor(1) as other:
        other.submit(compute).result()
        assert sys.getswitchinterval() == 0.001 < usual
    assert sys.getswitchinterval() == usual

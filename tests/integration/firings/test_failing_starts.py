"""A target that takes nothing is among the tenant's problems long before its firings are dead."""

import pytest

from tests.support.step_functions import aws_error


def problems(system, tenant="default"):
    return system.get("/api/admin/status", tenant=tenant)["problems"]


def troubled_tenants(system):
    return [one["id"] for one in system.get("/api/admin/tenants?problems=true")["items"]]


def fail_starts(system, times=10_000):
    system.trigger()
    system.emit()
    system.aws.fail_next(aws_error("ServiceUnavailable"), times=times)


def test_starts_that_keep_failing_name_their_target_and_a_firing_to_their_tenant_alone(system):
    system.trigger(tenant="other")
    fail_starts(system)
    system.run(65)
    [firing] = system.firings()
    for _ in range(3):
        assert problems(system) == [
            "Starts of the target work are failing, and will be tried again. "
            f"The firing {firing['id']} has the error."
        ]
        assert (problems(system, "other"), troubled_tenants(system)) == ([], ["default"])
        system.run(600)


def test_several_targets_are_one_problem(system):
    system.trigger("second", target_name="zinc")
    fail_starts(system)
    system.emit()
    system.run(65)
    [problem] = problems(system)
    assert problem.startswith("Starts of the target work, and of 1 more, are failing")


def test_a_passing_failure_is_no_problem_however_long_the_firing_has_waited(system):
    fail_starts(system)
    system.dispatch()
    system.skip(3_600)
    system.run(2)
    assert system.firings()[0]["error"]
    assert (problems(system), troubled_tenants(system)) == ([], [])


@pytest.mark.parametrize("ending", ["started", "cancelled"])
def test_the_problem_ends_with_the_failures(system, ending):
    fail_starts(system, times=10)
    system.run(65)
    assert problems(system)
    if ending == "cancelled":
        system.post("/api/admin/firings/cancel", {"trigger": "t", "status": "queued"}).expect(200)
    system.run(3_600)
    assert system.statuses() == [ending]
    assert (problems(system), troubled_tenants(system)) == ([], [])

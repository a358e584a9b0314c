from aws_lambda_powertools.event_handler import Response

from tocsin.model.base import Page
from tocsin.model.firing import Firing
from tocsin.model.target import Launch, TargetRotation, TargetTrial, TargetTrialResult, TargetView
from tocsin.service.admin.edits import Edit
from tocsin.service.admin.firings import by_hand
from tocsin.service.admin.targets import changes, deleting, trial
from tocsin.service.admin.targets.views import TargetViews
from tocsin_functions.admin.parameters import (
    Changes,
    DropPending,
    DryRun,
    Limit,
    Replace,
    Skip,
    deleted,
    saved,
)
from tocsin_functions.http.routes import Call, Routes

route = Routes("Targets")


def _views(call: Call) -> TargetViews:
    return TargetViews(call.tocsin, call.caller, call.base_url)


@route("GET", "/api/admin/targets", "viewer")
def list_targets(call: Call, skip: Skip = 0, limit: Limit = 100) -> Page[TargetView]:
    """List the targets that have settings, or that a trigger names."""
    return _views(call).list(skip, limit)


@route("GET", "/api/admin/targets/<name>", "viewer")
def get_target(call: Call, name: str) -> TargetView:
    """Get a target, with each way to start it."""
    return _views(call).get(name)


@route("PUT PATCH", "/api/admin/targets/<name>", "admin", 200, 201)
def save_target(
    call: Call,
    name: str,
    body: Changes,
    replace: Replace = False,
    dry_run: DryRun = False,
    drop_pending: DropPending = False,
) -> Response[TargetView]:
    """Create or change a target's settings. A new `http` target's secret is shown this once."""
    done = changes.save(call.tocsin, call.caller, name, Edit(body, replace, dry_run, drop_pending))
    view = _views(call).show(name, done.record, done.new_secret)
    view.warnings = list(done.warnings)
    return saved(view, done.is_new)


@route("POST", "/api/admin/targets/<name>/rotate", "admin")
def rotate_target_secret(call: Call, name: str, body: TargetRotation) -> TargetView:
    """Replace the secret that signs an `http` target's calls. The new one is shown this once."""
    done = changes.rotate(call.tocsin, call.tenant, name, body, call.headers.get("idempotency-key"))
    view = _views(call).show(name, done.record, done.new_secret)
    view.warnings = list(done.warnings)
    return view


@route("POST", "/api/admin/targets/<name>/test", "viewer")
def test_target(call: Call, name: str, body: TargetTrial) -> TargetTrialResult:
    """Show the request that an `http` target would be sent. Nothing is sent or stored."""
    return trial.try_target(call.tocsin, call.caller, name, body)


@route("DELETE", "/api/admin/targets/<name>", "admin", 204)
def delete_target(
    call: Call, name: str, drop_pending: DropPending = False, dry_run: DryRun = False
) -> Response[None]:
    """Delete a target's settings. A workflow or function can still be started by its name."""
    deleting.delete(call.tocsin, call.caller, name, drop_pending=drop_pending, dry_run=dry_run)
    return deleted()


@route("POST", "/api/admin/targets/<name>/launch", "admin", 202)
def launch_target(call: Call, name: str, body: Launch) -> Firing:
    """Start a target by hand."""
    return by_hand.launch(call.tocsin, call.tenant, name, body, call.headers.get("idempotency-key"))

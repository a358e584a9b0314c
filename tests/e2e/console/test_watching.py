"""Aggregates, deadlines on a calendar, open alarms and stats."""

import re

from playwright.sync_api import expect


def test_the_editor_builds_an_aggregate_a_retry_and_a_deadline_on_a_calendar(console):
    for amount in (70, 50):
        console.emit("refund.made", {"amount": amount})
    console.visit("/new-trigger?event_type=refund.made&target_name=echo", "New trigger")
    for section in ("Repeats and bursts", "Delay, order and cancel"):
        console.page.get_by_role("heading", name=section).click()
    console.field("Threshold").check()
    console.field("Judge the events by").select_option("sum")
    console.field("Retry a failed run").check()
    typed = {"Name": "refunds", "Value": "{{data.amount}}", "Fire above": "100.5"}
    typed["Only these errors"] = " Busy, try later\n\nStates.Timeout\n"
    console.fill(typed | {"Input mapping": '{"sum": "{{aggregate}}"}'})
    expect(console.field("Events needed")).to_have_value("")
    expect(console.region("Preview")).to_contain_text('"sum": 120')
    console.press("Create trigger")
    console.expect_heading("refunds")
    saved = console.api("GET", "/triggers/refunds")
    assert (saved["threshold"]["above"], saved["retry"]["attempts"]) == (100.5, 3)
    assert saved["retry"]["errors"] == ["Busy, try later", "States.Timeout"]

    console.api("POST", "/webhooks", {"name": "jobs", "provider": "ping"})
    console.visit("/new-trigger?target_name=echo", "New trigger")
    console.press("Deadman An event fails to come")
    console.field("Expected from").select_option("jobs")
    console.field("Expect it at set times").check()
    console.fill({"Name": "backup", "Expected event": "success", "Time of day": "03:30"})
    expect(console.page.get_by_role("list", name="Next times")).to_contain_text("03:30")
    console.press("Create trigger")
    console.expect_heading("backup")
    saved = console.api("GET", "/triggers/backup")["deadman_config"]
    assert saved["watch_webhook"] == "jobs"
    assert saved["schedule"] == {"cron": "30 3 * * *", "timezone": "Europe/Lisbon"}


def test_a_deadmans_page_shows_its_open_alarms_and_how_its_deadlines_went(simulated, system):
    console = simulated
    watch = {"after_event_type": "placed", "watch_event_type": "shipped", "on_match": "disarm"}
    system.trigger(
        "unshipped", deadman_config=watch | {"key": "{{data.id}}", "within_seconds": 7200}
    )
    for order in ("on-time", "late", "lost"):
        system.emit("placed", {"id": order})
    system.run(3600)
    system.emit("shipped", {"id": "on-time"})
    system.skip(2 * 86_400 - 3600)
    system.emit("placed", {"id": "waiting"})
    system.dispatch()
    console.sign_in()
    console.visit("/triggers/unshipped", "unshipped")
    alarms = console.region("Open alarms")
    expect(alarms.get_by_role("link")).to_have_count(2)

    system.emit("shipped", {"id": "late"})
    system.dispatch()
    expect(alarms.get_by_role("link")).to_have_text(["lost"])
    expect(console.region("Deadlines")).to_contain_text("1 met2 missed1 late")
    expect(console.page.get_by_title("4 Jan: met 1, missed 2, late 0")).to_be_visible()
    expect(console.region("Time to answer")).to_contain_text(
        re.compile(r"half within (1 hour|\d\d minutes)9 in 10 within 2 days")
    )
    console.press("48 hours")
    expect(console.page.get_by_title("Mon 10:00: met 0, missed 2, late 0")).to_be_visible()
    alarms.get_by_role("button", name="Stand down").click()
    console.finish("Stand down")
    expect(alarms).to_have_count(0)

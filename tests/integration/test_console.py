"""The console and the static report in a real Chromium. Any error that a page logs fails its test."""

import json
import re
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from benchmarks.browser import chromium, find_chromium, serving
from incident_env.aiops.plans import load_plan
from incident_env.cli import main
from incident_env.episode.records import Aside
from incident_env.episode.trajectories import append_lines, line_of, read_records
from tests.fixtures.tools import require

pytestmark = pytest.mark.integration

COMPILER_MS = 300_000  # on a fresh install, the first episode, query and dataset each wait for it
MARKUP = '</script><img src=x onerror="document.title=1"><b id=planted>'
SLOW = re.compile(r"\d{3} ms|\d s")
STORED_BOARDS = Path(__file__).parents[1] / "cli" / "aiops_format_1" / "leaderboards"
RAW_SAMPLE = Path(__file__).parents[1] / "episode" / "format_1_raw.jsonl"


@pytest.fixture(scope="module")
def browser():
    require(find_chromium(), "Chromium")
    expect.set_options(timeout=30_000)
    with chromium() as browser:
        yield browser


@pytest.fixture
def errors():
    logged = []
    yield logged
    assert not logged


@pytest.fixture
def page(browser, errors):
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error.stack))
        yield page


@pytest.fixture(scope="module")
def out(tmp_path_factory, record_actions, solution):
    """A folder with a solved episode, a failed one, and one with markup wherever a model or a log could."""
    solved = record_actions(solution, agent="careful", seed=7)
    failed = record_actions(solution[-1:], agent="score_only", task_id="task_disk_full")
    note = Aside(tool="save_note", argument=MARKUP, result="saved")
    said = dict.fromkeys(("reply", "reasoning", "judge_feedback", "observation", "action"), MARKUP)
    step = solved.steps[1].model_copy(update=said | {"data": {"lines": [MARKUP]}, "asides": [note]})
    marked = solved.model_copy(
        update={"agent": MARKUP, "run_id": "marked", "steps": [step, *solved.steps[1:]]}
    )
    out = tmp_path_factory.mktemp("console")
    append_lines(out / "trajectories.jsonl", map(line_of, (solved, failed, marked)))
    return out


@pytest.fixture(scope="module")
def url(out):
    with serving(out, f"--leaderboards={STORED_BOARDS}") as url:
        httpx.post(f"{url}/reset", timeout=COMPILER_MS / 1000, trust_env=False).raise_for_status()
        yield f"{url}/"


@pytest.fixture(params=["console", "report"])
def records_url(request, out, tmp_path):
    if request.param == "console":
        return request.getfixturevalue("url")
    report = tmp_path / "report.html"
    assert (
        main(
            ["report", str(out / "trajectories.jsonl"), f"--out={report}", f"--leaderboards={STORED_BOARDS}"]
        )
        == 0
    )
    return report.as_uri()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def tab_to(page, control, key="Tab"):
    """As a keyboard does, and with the focus in sight."""
    expect(control).to_be_visible()
    for _ in range(60):
        if control.evaluate("each => each === document.activeElement"):
            assert control.evaluate("each => getComputedStyle(each).outlineStyle") != "none"
            return
        page.keyboard.press(key)
    pytest.fail(f"{key} never reaches {control}")


def press(page, control, key="Tab"):
    tab_to(page, control, key)
    page.keyboard.press("Enter")


def assert_all_controls_have_names(page):
    unnamed = """[...document.querySelectorAll("button, a, select, input:not([hidden])")]
        .filter((each) => !each.ariaLabel && !each.labels?.length)
        .filter((each) => !(each.matches("button, a") && each.textContent))
        .map((each) => each.outerHTML)"""
    assert page.evaluate(unnamed) == []


def test_an_episode_is_played_to_a_full_score_by_keyboard(page, url, out):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(url)
    tab_to(page, page.get_by_label("Seed", exact=True))
    page.keyboard.type(f"{2**64 - 1}\n")
    expect(page.get_by_text("0 of 10 steps used")).to_be_visible()
    expect(page.locator(".wires path")).to_have_count(0)
    expect(button(page, "redis-cache, unknown")).to_be_visible()

    tab_to(page, page.locator(".node[aria-pressed=true]"))
    press(page, page.get_by_role("button", name="auth-service"), "ArrowRight")
    press(page, button(page, "Check metrics"))
    expect(page.locator(".tile.unusual", has_text="CPU").first).to_contain_text("99%")
    expect(page.locator(".wires path")).to_have_count(2)  # its own calls, and no others
    press(page, button(page, "Read logs"))
    expect(page.locator(".logs span").first).to_be_visible()
    press(page, button(page, "Apply"))
    expect(page.get_by_text("Restarted auth-service")).to_be_visible()
    assert_all_controls_have_names(page)

    assert all(each.startswith(url) for each in asked)
    routes = {each.removeprefix(url).partition("?")[0] for each in asked if "/static/" not in each}
    assert routes == {"", "console/about", "tasks", "reset", "step"}  # so it has only what an agent has

    press(page, button(page, "Declare the cause…"), "Shift+Tab")
    press(page, button(page, "Declare"))
    expect(page.locator(".total")).to_have_text("1.00")
    expect(page.locator(".story")).to_contain_text("cpu_spike begins in auth-service")
    expect(page.locator(".factors .figure")).to_have_text(["1.00"] * 5)
    record = list(read_records(out / "trajectories.jsonl"))[-1]
    assert (record.agent, record.seed, record.final_score) == ("human", 2**64 - 1, 1.0)


def test_traces_the_shell_and_charts_survive_a_reload(page, url):
    page.goto(url)
    page.get_by_label("Task").select_option("medium")
    page.get_by_label("Seed", exact=True).fill("3")
    button(page, "Take the page").click()
    button(page, "Read traces").click()
    for command in ("kubectl get pods -A", f"echo '{MARKUP}'", "list_changes all"):
        page.get_by_label("Command").fill(command)
        page.keyboard.press("Enter")
    button(page, "CPU").click()
    expect(page.get_by_text("5 of 15 steps used")).to_be_visible(timeout=COMPILER_MS)

    page.reload()
    expect(page.locator(".waterfall .own").first).to_be_visible()
    expect(page.locator(".terminal").first).to_contain_text("Running")
    expect(page.locator(".terminal").last).to_have_text(MARKUP)
    assert page.locator(".chart path").get_attribute("d").count("L") > 50
    button(page, "Declare the cause…").click()
    button(page, "It is a false alarm").click()
    expect(page.locator(".factors")).to_contain_text("Declared: none")
    button(page, "Play another").click()
    expect(button(page, "Take the page")).to_be_visible()


def test_an_episode_is_found_and_replayed_by_keyboard(page, records_url):
    page.goto(f"{records_url}#/replay")
    rows = page.locator("tbody tr")
    expect(page.get_by_role("combobox", name="Task")).to_have_value("")
    page.get_by_label("Score up to").fill("0.5")
    page.get_by_role("combobox", name="Task").select_option("task_disk_full")
    expect(rows).to_have_count(1)
    page.get_by_label("Score from").fill("0.4")
    expect(page.get_by_text("No episode fits")).to_be_visible()

    page.goto(f"{records_url}#/replay?min=0.9")
    expect(page.get_by_label("Score from")).to_have_value("0.9")
    tab_to(page, page.get_by_role("combobox", name="Agent"))
    page.keyboard.type("careful")
    expect(rows).to_have_count(1)
    press(page, rows.get_by_role("link"))
    tab_to(page, page.get_by_role("slider"))
    cause = page.locator(".node", has_text="auth-service")
    page.keyboard.press("ArrowRight")
    expect(page.locator("[aria-current=step]")).to_contain_text("Gathered a new kind of evidence")
    expect(cause).to_have_attribute("data-status", "degraded")
    page.keyboard.press("End")
    expect(cause).to_have_attribute("data-status", "healthy")
    assert_all_controls_have_names(page)
    press(page, page.get_by_role("link", name="All episodes"), "Shift+Tab")
    expect(rows).to_have_count(1)


def test_the_slider_goes_back_to_before_the_failure(page, url):
    page.goto(f"{url}#/replay/0")
    expect(page.locator(".node[data-status=degraded]")).to_have_count(2)
    page.get_by_role("slider").press("Home")
    expect(page.locator(".node[data-status=degraded]")).to_have_count(0)
    button(page, "Play").click()
    expect(page.locator(".wires .troubled")).to_have_count(1)


def test_markup_stays_text_and_leaderboards_show(page, records_url):
    def assert_is_text(*selectors):
        for selector in selectors:
            expect(page.locator(selector, has_text=MARKUP).first).to_be_attached()
        assert page.locator("img, #planted").count() == 0

    page.goto(f"{records_url}#/replay")
    assert_is_text("td", "option")
    page.goto(f"{records_url}#/replay/2")
    page.locator(".steps > li > button").nth(1).click()
    assert_is_text("h1", ".logs", "blockquote", ".feedback", ".steps code", ".folded pre")
    page.goto(f"{records_url}#/leaderboards")
    assert_is_text("td.agent", "td.prose", ".profile th")
    expect(page.locator("tr", has_text="careful").first).to_contain_text("0.03 to 1.00")
    page.get_by_role("link", name="AIOps algorithms").click()
    expect(page.locator("tr", has_text="mine")).to_be_visible()
    assert_all_controls_have_names(page)


def test_a_page_of_another_origin_can_neither_drive_nor_frame_it(page, url, errors):
    page.goto(f"{url.replace('127.0.0.1', 'localhost')}health")
    for path, method in (("reset", "POST"), ("console/dataset", "POST"), ("console/episodes", "GET")):
        with page.expect_response(url + path) as answer:
            page.evaluate(
                "([url, method]) => fetch(url, { method, mode: 'no-cors' }).then(() => {}, () => {})",
                [url + path, method],
            )
        assert answer.value.status == 403
    with page.expect_console_message(lambda message: "frame-ancestors" in message.text):
        page.evaluate(
            "src => document.body.append(Object.assign(document.createElement('iframe'), { src }))", url
        )
    page.close()
    errors.clear()  # which are those refusals


def test_a_plan_is_edited_by_keyboard_and_generated(page, url, out, errors):
    page.goto(f"{url}#/calendar")
    expect(page.get_by_text("12 faults in 1d of online-boutique")).to_be_visible()
    page.get_by_role("combobox", name="Start from").select_option("topology classic")
    press(page, button(page, "Open"))
    press(page, button(page, "Add a fault"))
    expect(page.get_by_role("combobox", name="Target")).to_be_focused()
    for text in ("auth-service", "network_delay", "latency=400ms"):
        page.keyboard.type(text)
        page.keyboard.press("Tab")
    page.keyboard.type("3h\n")
    expect(page.get_by_role("alert")).to_contain_text("the fault ends at 3h5m")
    assert "422" in errors.pop()  # a browser logs any refusal
    page.keyboard.press("Control+a")
    page.keyboard.type("20m\n")
    tab_to(page, button(page, "network_delay on auth-service at 20m for 5m"), "Shift+Tab")
    page.keyboard.press("Shift+ArrowRight")
    bar = button(page, "network_delay on auth-service at 21m for 5m")
    expect(bar).to_be_focused()

    lane, box = page.locator(".lane .track").first.bounding_box(), bar.bounding_box()
    page.mouse.move(box["x"] + 5, box["y"] + 5)
    page.mouse.down()
    page.mouse.move(box["x"] + 5 + lane["width"] / 4, box["y"] + 5)
    page.mouse.up()
    expect(button(page, "network_delay on auth-service at 51m for 5m")).to_be_visible()
    button(page, "Undo").click()
    with page.expect_download() as saved:
        button(page, "Save as YAML").click()
    (fault,) = load_plan(saved.value.path()).faults
    assert (fault.start, fault.behaviors) == (21 * 60, {"network_delay": {"latency": "400ms"}})

    button(page, "Generate").click()
    expect(page.get_by_text("Written.")).to_be_visible(timeout=COMPILER_MS)
    (truth,) = out.glob("datasets/*/groundtruth/groundtruth.json")
    assert json.loads(truth.read_text())["failure_type"] == ["network_delay"]
    expect(page.locator(".lane", has_text="api-gateway").locator(".peak")).to_have_text(SLOW)
    bar.click()
    expect(page.locator(".chart .band").first).to_be_visible()
    assert_all_controls_have_names(page)


def test_ten_thousand_episodes_are_paged_and_a_token_is_asked_for(
    page, errors, tmp_path, record_actions, solution
):
    record, path = record_actions(solution[-1:]).model_dump(), tmp_path / "trajectories.jsonl"
    path.write_text("".join(f"{json.dumps(record | {'seed': seed})}\n" for seed in range(10_000)))
    assert main(["report", str(path), f"--out={tmp_path / 'report.html'}"]) == 0
    assert (tmp_path / "report.html").stat().st_size < path.stat().st_size / 5

    def browse():
        expect(page.get_by_text("10,000 episodes, page 1 of 200")).to_be_visible()
        assert page.locator("main *").count() < 2000
        button(page, "Next").click()
        page.locator("tbody a").first.click()
        expect(page.get_by_text("train seed 9949")).to_be_visible()
        page.get_by_role("link", name="Leaderboards").click()
        expect(page.locator("tr", has_text="listed").first).to_contain_text("10,000")

    page.goto(f"{(tmp_path / 'report.html').as_uri()}#/replay")
    browse()
    with serving(tmp_path, "--token=s3cret") as url:
        page.goto(f"{url}/#/replay")
        page.get_by_label("token").fill("s3cret")
        assert "401" in errors.pop()
        page.keyboard.press("Enter")
        browse()


def test_a_raw_record_is_replayed_and_play_sends_its_task_to_the_terminal(page, tmp_path):
    append_lines(tmp_path / "trajectories.jsonl", map(line_of, read_records(RAW_SAMPLE)))
    with serving(tmp_path) as url:
        page.goto(f"{url}/#/replay")
        page.locator("tbody tr").get_by_role("link").click()
        expect(page.locator(".account")).to_contain_text("sock-shop/deployment/catalogue (spec.replicas)")
        expect(page.locator(".factors")).to_contain_text("No damage was done.")
        expect(page.locator(".node", has_text="catalogue-db")).to_be_visible()
        page.goto(f"{url}/")
        expect(page.get_by_text("are played in a terminal")).to_contain_text("kubernetes")
        expect(page.locator("option[value=kubernetes]")).to_have_count(0)

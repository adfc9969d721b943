//! Web pages, in real browsers where there are any.

use serde_json::{Value, json};

use crate::browser::browse;
use crate::failsim;

const HOSTILE: &str = "</title></script><script>document.title='taken'</script><img src=x> & 'so'";

fn has(list: &Value, text: &str) -> bool {
    list.as_array().unwrap().iter().any(|item| item.as_str().unwrap().contains(text))
}

#[test]
fn an_event_is_chosen_by_click_or_key_and_lights_up_its_past() {
    let probe = r##"
        const scroller = one("#scroller");
        const lesser = texts(".lesser span");
        one("#messages").click();
        all("a").find((link) => link.closest("tr")?.textContent.includes("wins")).click();
        scroller.scrollTop = 0;
        scroller.dispatchEvent(new Event("scroll"));
        const [past, apart, clicked] = [".event.past span", ".event.apart span", ".selected"].map(texts);
        press("ArrowDown", scroller);
        const [next, hasFocus] = [texts(".selected"), document.activeElement === scroller];
        press("Escape", scroller);
        return { lesser, past, apart, clicked, next, hasFocus, left: texts(".selected, .event.past"), splits: all("#overview .split").length };
    "##;
    for page in browse("explain partition --elector paxos", &[], probe) {
        assert!(
            has(&page["past"], "watcher-2 suspects") && has(&page["past"], "watcher-3 votes"),
            "{page}"
        );
        assert!(has(&page["apart"], "cannot write") && has(&page["clicked"], "wins"), "{page}");
        assert!(page["next"][0].is_string() && page["next"] != page["clicked"], "{page}");
        assert_eq!(
            [&page["hasFocus"], &page["left"], &page["splits"]],
            [&json!(true), &json!([]), &json!(2)]
        );
        assert!(has(&page["lesser"], "sends") && !has(&page["lesser"], "{"), "{page}");
    }
}

#[test]
fn a_long_run_zooms_to_its_longest_outage_and_keeps_the_readers_place() {
    let probe = r##"
        const width = () => Math.max(...all("#overview .outage").map((band) => parseFloat(band.style.width)));
        const after = (button) => (one(`[value=${button}]`).click(), width());
        const widths = [width(), after("longest"), after("out"), after("in"), after("whole")];
        const scroller = one("#scroller");
        const first = () => all(".event").find((row) => row.offsetTop >= scroller.scrollTop).id;
        scroller.scrollTop = scroller.scrollHeight / 2;
        scroller.dispatchEvent(new Event("scroll"));
        const places = [first()];
        one("#messages").click();
        one("#messages").click();
        places.push(first());
        one("main").style.maxWidth = "340px";
        dispatchEvent(new Event("resize"));
        return { widths, places: [...places, first()], rows: all(".event").length };
    "##;
    for page in browse("explain year --set duration=30days", &[], probe) {
        let widths =
            page["widths"].as_array().unwrap().iter().map(|width| width.as_f64().unwrap().round());
        assert_eq!(Vec::from_iter(widths), [0.0, 50.0, 17.0, 50.0, 0.0], "{page}");
        assert!(
            page["places"].as_array().unwrap().iter().all(|id| *id == page["places"][0]),
            "{page}"
        );
        assert!((10..400).contains(&page["rows"].as_i64().unwrap()), "{page}");
    }
}

#[test]
fn the_overview_opens_on_the_time_in_focus() {
    for page in
        browse("explain crash --from 9s --until 17500ms", &[], "return { span: texts('#span') }")
    {
        assert_eq!(page["span"][0], "From 9s to 17.5s.");
    }
}

#[test]
fn an_audit_opens_with_the_worst_fault_and_leads_to_its_cure() {
    let probe = r##"
        const targets = all(".conclusion a").map((link) => one(link.getAttribute("href")).textContent);
        return { first: texts(".conclusion p")[0], targets, endless: texts(".endless"), top: one(".conclusion").offsetTop };
    "##;
    for page in browse("audit --runs 4 --sentinels 2 --set detector.down_after=2s", &[], probe) {
        assert!(page["first"].as_str().unwrap().contains("stops writes for good"), "{page}");
        assert!(has(&page["targets"], "The steps") && page["top"].as_i64() < Some(400), "{page}");
        assert!(has(&page["endless"], "never ends") && has(&page["endless"], "all data"), "{page}");
    }
}

#[test]
fn every_point_of_a_plot_is_reached_by_touch_and_by_the_list() {
    let probe = r#"
        const [list, plot, reached] = [one("select"), one(".plot"), new Set()];
        const points = [...plot.querySelectorAll("[data-point]")];
        for (const point of points) {
          const { x, y, width, height } = point.firstChild.getBoundingClientRect();
          for (const _ of points) {
            plot.dispatchEvent(new MouseEvent("click", { clientX: x + width / 2, clientY: y + height / 2 }));
            reached.add(list.selectedIndex);
          }
        }
        return { counts: [points.length, list.length, reached.size] };
    "#;
    let line =
        "tune crash --vary detector.down_after=1s,1001ms,2s --vary standby.kind=hot,cold --runs 5";
    for page in browse(line, &[], probe) {
        assert_eq!(page["counts"], json!([6, 6, 6]));
    }
}

#[test]
fn the_series_of_a_sweep_differ_in_colour_and_no_labels_overlap() {
    let probe = r#"
        const boxes = all("text.name[class*=series]").map((it) => it.getBBox()).filter((box) => box.width);
        const meet = (a, b) => a !== b && a.x < b.x + b.width && b.x < a.x + a.width && Math.abs(a.y - b.y) < 12;
        const colours = new Set(all(".plot .dot").map((dot) => getComputedStyle(dot).fill));
        return { colours: colours.size, labels: boxes.length, overlaps: boxes.filter((a) => boxes.some((b) => meet(a, b))).length };
    "#;
    let line = "sweep textbook --vary standby.kind=hot,cold --vary detector.misses=1..5 --runs 50";
    for page in browse(line, &[], probe) {
        assert!(
            page["colours"] == 2 && page["overlaps"] == 0 && page["labels"].as_i64() > Some(3),
            "{page}"
        );
    }
}

#[test]
fn a_description_heads_the_page_and_stays_text() {
    let scenario = format!(
        "description = {HOSTILE:?}\nfaults = [{{ kind = 'crash', target = 'primary', at = '1s' }}]"
    );
    let probe = "return { seen: [document.title, one('h1').textContent, all('img').length] }";
    for page in browse("run <b>.toml --runs 20", &[("<b>.toml", scenario.as_bytes())], probe) {
        assert_eq!(page["seen"], json!([HOSTILE, HOSTILE, 0]));
    }
}

#[test]
fn the_other_commands_have_the_pictures_that_fit() {
    let sentinel = |millis| {
        format!("sentinel monitor m 10.0.0.1 6379 2\nsentinel down-after-milliseconds m {millis}\n")
    };
    let [old, new] = [1000, 2000].map(sentinel);
    let files = [("old.conf", old.as_bytes()), ("new.conf", new.as_bytes())];
    for (line, picture) in
        [("check --elector bully", "Who knew what"), ("diff old.conf new.conf --runs 10", "Outage")]
    {
        for page in browse(line, &files, "return { figures: texts('figure h2') }") {
            assert!(has(&page["figures"], picture), "{line}: {page}");
        }
    }
}

#[test]
fn a_page_never_replaces_another_kind_of_file() {
    let ran = failsim("audit --html sentinel.conf", &[("sentinel.conf", b"port 26379\n")]);
    assert!(ran.status == 2 && ran.err.contains("is no web page"), "{}", ran.err);
}

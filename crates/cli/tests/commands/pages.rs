//! Web pages, in a real browser where there is one.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::{failsim, failsim_in};

const HOSTILE: &str = "</title></script><script>document.title='taken'</script><img src=x> & 'so'";

/// Clicks the first win, and leaves what it finds in the page's title.
const PROBE: &str = r##"<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((element) => element.textContent);
all(".event").find((event) => event.textContent.includes("wins"))?.click();
document.title = encodeURIComponent(JSON.stringify({
  title: document.title,
  headline: texts("h1"),
  order: all("main > *").map((element) => element.className || element.localName),
  figures: texts("figure h2"),
  past: texts(".event.past span"),
  apart: texts(".event.apart span"),
  rows: all(".event").length,
  images: all("img").length,
  overflow: document.documentElement.scrollWidth - innerWidth,
}));
</script>"##;

/// What the probe finds in the page that a command writes, unless there is no browser.
fn browse(line: &str, files: &[(&str, &[u8])]) -> Option<Value> {
    let folder = tempfile::tempdir().unwrap();
    let ran = failsim_in(folder.path(), &format!("{line} --html page.html"), files);
    assert!(ran.status < 2, "{line}: {}", ran.err);
    let page = folder.path().join("page.html");
    let html = std::fs::read_to_string(&page).unwrap();
    assert!(!html.contains("http:") && !html.contains("https:"), "{line} needs the network");
    std::fs::write(&page, html + PROBE).unwrap();
    let Ok(browser) = chromium(folder.path()).arg(&page).output() else {
        assert!(std::env::var_os("FAILSIM_TEST_ALL").is_none(), "there is no chromium on PATH");
        // Unlike `eprintln`, this gets past the test harness.
        let _ = writeln!(
            std::io::stderr(),
            "LEFT OUT: the page of `{line}`, since no chromium is on PATH"
        );
        return None;
    };
    let [dom, log] =
        [browser.stdout, browser.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(!log.contains("CONSOLE"), "{line}: {log}");
    let title = dom.split("<title>").nth(1).and_then(|rest| rest.split('<').next()).expect(&log);
    let found: Value =
        serde_json::from_slice(&percent_encoding::percent_decode_str(title).collect::<Vec<_>>())
            .unwrap();
    assert_eq!(
        (&found["overflow"].as_i64().unwrap().max(0), &found["order"][1]),
        (&0, &"conclusion".into()),
        "{line}"
    );
    Some(found)
}

fn chromium(folder: &Path) -> Command {
    let mut chromium = Command::new("chromium");
    chromium.arg(format!("--user-data-dir={}", folder.join("profile").display()));
    chromium.args([
        "--headless",
        "--dump-dom",
        "--window-size=500,2000",
        "--enable-logging=stderr",
    ]);
    chromium.args(["--disable-gpu", "--no-first-run", "--disable-background-networking"]);
    chromium.args(["--disable-component-update", "--disable-sync", "--disable-quic"]);
    // Chromium refuses to start as root with its sandbox on.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&folder.metadata().unwrap()) == 0 {
        chromium.arg("--no-sandbox");
    }
    chromium
}

fn has(list: &Value, text: &str) -> bool {
    list.as_array().unwrap().iter().any(|item| item.as_str().unwrap().contains(text))
}

#[test]
fn a_click_lights_up_the_causal_past() {
    let Some(page) = browse("explain partition --elector paxos", &[]) else { return };
    assert!(
        has(&page["past"], "watcher-2 suspects") && has(&page["past"], "watcher-3 votes"),
        "{page}"
    );
    assert!(has(&page["apart"], "cannot write") && has(&page["apart"], "is promoted"), "{page}");
}

#[test]
fn a_description_heads_the_page_and_stays_text() {
    let scenario = format!(
        "description = {HOSTILE:?}\nfaults = [{{ kind = 'crash', target = 'primary', at = '1s' }}]"
    );
    let Some(page) = browse("run <b>.toml", &[("<b>.toml", scenario.as_bytes())]) else { return };
    assert_eq!(
        (&page["title"], &page["headline"][0], &page["images"]),
        (&HOSTILE.into(), &HOSTILE.into(), &0.into())
    );
}

#[test]
fn a_long_trace_draws_only_what_is_in_view() {
    let Some(page) = browse("explain year --set duration=30days", &[]) else { return };
    assert!((10..400).contains(&page["rows"].as_i64().unwrap()), "{page}");
}

#[test]
fn every_command_has_the_pictures_that_fit() {
    for (line, picture) in [
        ("run crash --runs 50", "The outage"),
        ("audit --runs 4 --set detector.down_after=2s", "Outage under each fault"),
        ("sweep textbook --vary detector.misses=1..3 --runs 50", "The trade-off"),
        ("tune crash --vary detector.down_after=1s,2s --runs 5", "The Pareto front"),
        ("check --elector bully", "Who knew what"),
    ] {
        let Some(page) = browse(line, &[]) else { continue };
        assert!(has(&page["figures"], picture), "{line}: {page}");
    }
}

#[test]
fn a_page_never_replaces_another_kind_of_file() {
    let ran = failsim("audit --html sentinel.conf", &[("sentinel.conf", b"port 26379\n")]);
    assert!(ran.status == 2 && ran.err.contains("is no web page"), "{}", ran.err);
}

//! Opens a page in Chromium and Firefox, at the widths of a phone and a desktop.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::failsim_in;

const WIDTHS: [u32; 2] = [390, 1280];

/// Runs `PROBE` in the page, and logs what it returns. Figures that reach out of the page, or out
/// of a box that scrolls, count as cut.
const HARNESS: &str = r#"<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const one = (selector) => document.querySelector(selector);
const texts = (selector) => all(selector).map((element) => element.textContent);
const press = (key, on) => on.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
const tell = (found) => console.log(`FOUND:${encodeURIComponent(JSON.stringify(found))}:END`);
addEventListener("error", ({ message }) => tell({ error: message }));
addEventListener("load", () => {
  document.body.getBoundingClientRect();
  dispatchEvent(new Event("resize"));
  const isCut = (box) => box.scrollWidth > box.clientWidth + 1;
  const cut = all("html, pre, .scrolls").filter(isCut).map((box) => box.textContent.slice(0, 60));
  tell({ width: innerWidth, cut, ...(() => { PROBE })() });
});
</script>"#;

const FIREFOX_PREFERENCES: &str = r#"
user_pref("devtools.console.stdout.content", true);
user_pref("network.dns.disabled", true);
"#;

/// What `probe`, the body of a function, returns from the page of a command line: for each width
/// in each browser that is installed.
pub(crate) fn browse(line: &str, files: &[(&str, &[u8])], probe: &str) -> Vec<Value> {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let ran = failsim_in(folder, &format!("{line} --html page.html"), files);
    assert!(ran.status < 2, "{line}: {}", ran.err);
    let html = std::fs::read_to_string(folder.join("page.html")).unwrap();
    assert!(!html.contains("http:") && !html.contains("https:"), "{line} needs the network");
    let harness = format!("{}</head>", HARNESS.replace("PROBE", probe));
    std::fs::write(folder.join("page.html"), html.replacen("</head>", &harness, 1)).unwrap();
    // No browser makes its window as narrow as a phone.
    let frames =
        WIDTHS.map(|width| format!("<iframe src=page.html width={width} height=800></iframe>"));
    std::fs::write(folder.join("frames.html"), frames.concat()).unwrap();
    [chromium(folder), firefox(folder)]
        .into_iter()
        .flat_map(|browser| visit(browser, folder, line))
        .collect()
}

fn visit(mut browser: Command, folder: &Path, line: &str) -> Vec<Value> {
    let name = browser.get_program().to_string_lossy().into_owned();
    let address = format!("file://{}", folder.join("frames.html").display());
    let Ok(output) = browser.env("HOME", folder).arg(address).output() else {
        assert!(std::env::var_os("FAILSIM_TEST_ALL").is_none(), "there is no {name} on PATH");
        // Unlike `eprintln`, this gets past the test harness.
        let _ = writeln!(
            std::io::stderr(),
            "LEFT OUT: the page of `{line}`, since no {name} is on PATH"
        );
        return Vec::new();
    };
    let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let read = |rest: &str| {
        let json = percent_encoding::percent_decode_str(rest.split(":END").next().unwrap());
        serde_json::from_slice::<Value>(&Vec::from_iter(json)).unwrap()
    };
    let found = Vec::from_iter(log.split("FOUND:").skip(1).map(read));
    assert_eq!(found.len(), WIDTHS.len(), "{name}, {line}: {log}");
    for page in &found {
        assert!(page["cut"].as_array().is_some_and(Vec::is_empty), "{name}, {line}: {page}");
    }
    found
}

fn chromium(folder: &Path) -> Command {
    let mut chromium = Command::new("chromium");
    chromium.arg(format!("--user-data-dir={}", folder.join("chromium").display()));
    chromium.args(["--headless", "--dump-dom", "--enable-logging=stderr", "--disable-gpu"]);
    chromium.args(["--no-first-run", "--disable-background-networking", "--disable-sync"]);
    chromium.args(["--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"]);
    // Chromium refuses to start as root with its sandbox on.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&folder.metadata().unwrap()) == 0 {
        chromium.arg("--no-sandbox");
    }
    chromium
}

fn firefox(folder: &Path) -> Command {
    let profile = folder.join("firefox");
    std::fs::create_dir(&profile).unwrap();
    std::fs::write(profile.join("user.js"), FIREFOX_PREFERENCES).unwrap();
    let mut firefox = Command::new("firefox-esr");
    // Taking a screenshot is what makes it quit once the page has loaded.
    firefox.args(["--headless", "--no-remote", "--offline", "--profile"]).arg(profile);
    firefox.arg("--screenshot").arg(folder.join("screenshot.png"));
    firefox
}

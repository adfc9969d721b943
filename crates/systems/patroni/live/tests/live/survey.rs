//! What is sent, and what comes of each kind of reply.

use std::net::TcpListener;

use failsim_patroni_live::survey;
use serde_json::json;

use crate::mock::{Mock, ok};

fn error(url: &str) -> String {
    survey(url, &|_| None).err().unwrap().to_string()
}

#[test]
fn only_three_paths_are_asked_for_and_only_the_typed_address_gets_the_login() {
    let member = Mock::member("a", "4.1.6", json!({}));
    let mut entry = member.entry("a", "leader");
    entry["api_url"] = format!("{}/restart", member.url).into();
    let typed = Mock::cluster(json!({"ttl": 40}), json!([entry]));
    let replies = survey(&typed.url.replace("//", "//u:p@"), &|_| None).unwrap();
    assert_eq!((replies.url, &replies.config["ttl"]), (typed.url.clone(), &json!(40)));
    assert_eq!(replies.statuses[0].as_ref().unwrap()["patroni"]["version"], "4.1.6");
    let seen = [typed.requests(), member.requests()].concat();
    let seen = seen.iter().map(|it| (it.split(" HTTP").next().unwrap(), it.contains("Basic dTpw")));
    let wanted = [("GET /cluster", true), ("GET /config", true), ("GET /patroni", false)];
    assert_eq!(Vec::from_iter(seen), wanted);
}

#[test]
fn the_login_may_come_from_the_environment() {
    let typed = Mock::cluster(json!({}), json!([]));
    let values = [("FAILSIM_USER", "u"), ("FAILSIM_AUTH", "p")];
    let environment = |name: &str| values.iter().find(|it| it.0 == name).map(|it| it.1.to_owned());
    survey(&format!("{}/cluster", typed.url), &environment).unwrap();
    assert!(typed.requests()[0].contains("Basic dTpw"));
}

#[test]
fn a_proxy_may_frame_the_body_in_either_way() {
    let typed = Mock::new(|path| {
        match path {
        "/config" => "HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\n{\"ttl\":40}more".into(),
        _ => "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\n{\"mem\r\n9\r\nbers\":[]}\r\n0\r\n\r\n".into(),
    }
    });
    assert_eq!(survey(&typed.url, &|_| None).unwrap().config, json!({"ttl": 40}));
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = Mock::cluster(json!({}), json!([]));
    let reply = format!("HTTP/1.0 302 Found\r\nLocation: {}/cluster\r\n\r\n", elsewhere.url);
    assert!(error(&Mock::new(move |_| reply.clone()).url).contains("no redirect is followed"));
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_bad_reply_is_explained_and_never_quoted() {
    for (reply, wanted) in [
        ("HTTP/1.0 401 hunter2\r\n\r\nhunter2".into(), "status 401; put the user in FAILSIM_USER"),
        ("HTTP/1.0 502 hunter2\r\n\r\n".into(), "reaches its store"),
        ("HTTP/1.0 200 OK\r\n\r\n<html>hunter2".into(), "does not answer as Patroni's"),
        (ok(&json!({"members": "hunter2"})), "does not answer as Patroni's"),
        ("-ERR hunter2\r\n".into(), "does not answer as Patroni's"),
        (String::new(), "it closes the connection"),
        (ok(&json!({"members": [], "more": "x".repeat(2 << 20)})), "too large"),
    ] {
        let error = error(&Mock::new(move |_| reply.clone()).url.replace("//", "//u:hunter2@"));
        assert!(error.contains(wanted) && !error.contains("hunter2"), "{error}");
    }
}

#[test]
fn a_silent_server_is_given_up() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let error = error(&format!("http://{}", listener.local_addr().unwrap()));
    assert!(error.contains("it does not answer in time"), "{error}");
}

#[test]
fn a_bad_url_is_not_quoted() {
    let typed = Mock::cluster(json!({}), json!([]));
    for url in ["http://u:hunter2".into(), format!("{}/hunter2", typed.url)] {
        assert!(error(&url).starts_with("the URL") && !error(&url).contains("hunter2"));
    }
    assert!(typed.requests().is_empty());
}

#[test]
fn a_member_that_is_another_is_not_believed() {
    let other = Mock::member("b", "4.1.6", json!({}));
    let typed = Mock::cluster(json!({}), json!([other.entry("a", "leader"), {"name": "c"}]));
    let wanted = ["another server answers at its address", "it has no valid `api_url`"];
    assert_eq!(survey(&typed.url, &|_| None).unwrap().statuses, wanted.map(|it| Err(it.into())));
}

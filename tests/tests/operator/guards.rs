//! Tokens, and web pages from elsewhere.

use std::fs;

use crate::program::{JSON, Program, SETTINGS, folder};

const TOKEN: &str = "correct-horse-battery";
const TICK: &str = r#"{"dt": 1}"#;

fn with_no_token() -> Program {
    Program::start(folder(SETTINGS), "run --lockstep --no-token")
}

fn with_token() -> Program {
    let arguments = "run --config npcgrid.toml --log-level trace";
    Program::start_with(folder(SETTINGS), arguments, &[("NPCGRID_TOKEN", TOKEN)])
}

#[test]
fn a_token_guards_all_but_the_health_check_and_the_dashboards_files() {
    let program = with_token();
    let [right, wrong, short] = [TOKEN, "correct-horse-batterz", "correct"];
    let [right, wrong, short] = [right, wrong, short].map(|token| format!("Bearer {token}"));
    for given in [&wrong, &short, TOKEN, "Bearer"] {
        let reply = program.send("POST", "/v1/tick", &[JSON, ("authorization", given)], TICK);
        reply.error(401);
        assert_eq!(reply.headers["connection"], "close");
    }
    for path in ["/metrics", "/v1/status", "/v1/tickets", "/v1/npcs/1.js", "/dashboard/frame"] {
        let reply = program.get(path);
        assert!(reply.error(401).contains("Authorization: Bearer"));
        assert_eq!(reply.headers["www-authenticate"], "Bearer");
    }
    for path in ["/healthz", "/", "/dashboard/main.js"] {
        assert_eq!(program.get(path).status, 200, "{path}");
    }
    // With a token, any name may lead here.
    let headers = [("authorization", &*right), ("host", "zone1.example")];
    assert_eq!(program.send("GET", "/v1/status", &headers, "").ok()["activity"]["ticks"], 0);
    program.send("POST", "/v1/tick", &[JSON, headers[0]], TICK).ok();
    assert!(!program.log().contains("horse"));
}

#[test]
fn a_token_file_reads_the_same_however_it_was_saved() {
    let utf16 = format!("\u{feff}{TOKEN}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [format!("\u{feff}\r\n{TOKEN} \r\n\r\n").into_bytes(), utf16] {
        let folder = folder(SETTINGS);
        fs::write(folder.path().join("token"), bytes).unwrap();
        let program = Program::start(folder, "run --lockstep --token-file token");
        program.get("/v1/status").error(401);
        program
            .send("GET", "/v1/status", &[("authorization", &format!("bearer {TOKEN}"))], "")
            .ok();
    }
}

#[test]
fn a_page_from_another_origin_can_neither_drive_nor_read_the_server() {
    let program = with_no_token();
    let port = program.address.split_once(':').unwrap().1;
    let rebound = format!("evil.example:{port}");
    let strangers: [&[_]; 8] = [
        &[("origin", "https://evil.example")],
        &[("origin", "null")],
        &[("origin", "http://127.0.0.1:1")],
        &[("sec-fetch-site", "cross-site")],
        &[("sec-fetch-site", "same-site")],
        &[("sec-fetch-site", "cross-site"), ("sec-fetch-dest", "document")],
        &[("host", "127.0.0.1.evil.example")],
        &[("host", &rebound), ("origin", &format!("http://{rebound}"))],
    ];
    for headers in strangers {
        let replies = [
            program.send("POST", "/v1/tick", &[headers, &[JSON]].concat(), TICK),
            program.send("GET", "/v1/status", headers, ""),
            program.send("OPTIONS", "/v1/tick", headers, ""),
        ];
        for reply in replies {
            reply.error(403);
            assert!(!reply.headers.keys().any(|name| name.as_str().starts_with("access-control")));
        }
    }
    assert_eq!(program.get("/v1/status").ok()["activity"]["ticks"], 0);
}

#[test]
fn the_servers_own_page_and_a_link_to_it_are_let_in() {
    let program = with_no_token();
    for host in ["localhost:9000", "LOCALHOST", "[::1]:8080", &program.address] {
        let origin = format!("http://{host}");
        let own = [JSON, ("host", host), ("origin", &origin), ("sec-fetch-site", "same-origin")];
        program.send("POST", "/v1/tick", &own, TICK).ok();
    }
    let from_afar = |purpose| {
        program.send(
            "GET",
            "/",
            &[("sec-fetch-site", "cross-site"), ("sec-fetch-dest", purpose)],
            "",
        )
    };
    assert_eq!(from_afar("document").status, 200);
    from_afar("iframe").error(403);
}

//! Every relative link in the repository's Markdown leads to a file, and its anchor to a heading.

use std::fs;
use std::path::Path;

use npcgrid_tests::{in_repository, markdown_files};

/// A page without its blocks of code.
fn prose(page: &str) -> String {
    page.split("```").step_by(2).collect()
}

/// The targets of a page's relative links and images.
fn links(page: &str) -> Vec<String> {
    let text: String = prose(page).split('`').step_by(2).collect();
    let targets = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
    targets.filter(|target| !target.contains(':')).map(str::to_owned).collect()
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let anchor = |line: &str| {
        let heading = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        heading.replace(|it: char| !it.is_alphanumeric() && it != '-' && it != '_', "")
    };
    prose(page).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

/// Whether `link`, on the page at `path`, leads somewhere.
fn resolves(path: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { path.to_owned() } else { path.with_file_name(file) };
    if anchor.is_empty() {
        return target.exists();
    }
    fs::read_to_string(target).is_ok_and(|page| anchors(&page).iter().any(|it| it == anchor))
}

#[test]
fn every_relative_link_leads_somewhere() {
    let (mut count, mut broken) = (0, Vec::new());
    for path in markdown_files(&in_repository("")) {
        for link in links(&fs::read_to_string(&path).unwrap()) {
            count += 1;
            if !resolves(&path, &link) {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert!(count > 0);
    assert!(broken.is_empty(), "these links lead nowhere:\n{}", broken.join("\n"));
}

#[test]
fn a_missing_file_or_heading_is_noticed() {
    let readme = in_repository("README.md");
    for link in ["docs", "#limits", "docs/operating.md#going-live"] {
        assert!(resolves(&readme, link), "{link}");
    }
    for link in ["docs/missing.md", "#missing", "docs/operating.md#limits"] {
        assert!(!resolves(&readme, link), "{link}");
    }
}

#[test]
fn code_holds_no_links_and_no_headings() {
    let page = "## 1. `[A]`'s b_c\r\n[`a`](a.md#b) `[c](d)` [e](https://e)\n```\n# [f](g)\n```";
    assert_eq!(links(page), ["a.md#b"]);
    assert_eq!(anchors(page), ["1-as-b_c"]);
}

//! Finds a model's file at Hugging Face, or at any address, with its size and its checksum.

use errand_net::{Error, ErrorCode, Http, Result, read_body};
use percent_encoding::percent_decode_str;
use reqwest::Method;
use serde::Deserialize;
use url::Url;

use crate::transfer::{send, unless_stalled};

const HUB: &str = "https://huggingface.co";
const DEFAULT_MODEL: &str = "ggml-org/SmolLM3-3B-GGUF/SmolLM3-Q4_K_M.gguf";
const DEFAULT_SHA256: &str = "8334b850b7bd46238c16b0c550df2138f0889bf433809008cc17a8b05761863e";
const MAX_LISTING_BYTES: usize = 16 << 20;
const DEFAULT_QUANT: &str = "Q4_K_M";

pub struct Remote {
    /// What it is installed as.
    pub name: String,
    pub url: Url,
    pub bytes: u64,
    pub sha256: String,
}

/// `source` is `OWNER/REPO`, `OWNER/REPO:QUANT`, `OWNER/REPO/FILE` or an address. It fetches none of the file.
pub async fn locate(source: Option<&str>, sha256: Option<&str>, http: &Http) -> Result<Remote> {
    let sha256 = sha256.or(source.is_none().then_some(DEFAULT_SHA256));
    let given = sha256.map(|text| as_sha256(text).ok_or_else(|| invalid("A SHA-256 is 64 hexadecimal digits.")));
    let (given, url) = (given.transpose()?, address_of(source.unwrap_or(DEFAULT_MODEL).trim(), http).await?);
    let name = name_of(&url)?;
    let head = send(http, Method::HEAD, &url, 0).await?;
    // The hub tells of a large file in the redirect to it, and a mirror in the file's own headers.
    let header = |name| head.headers().get(name)?.to_str().ok();
    let own_length = header("content-length").filter(|_| head.status().is_success());
    let bytes = header("x-linked-size").or(own_length).and_then(|size| size.parse().ok());
    let sha256 = given.or_else(|| as_sha256(header("x-linked-etag").or(header("etag"))?));
    Ok(Remote {
        bytes: bytes.ok_or_else(|| invalid("The server does not say how large the file is."))?,
        sha256: sha256.ok_or_else(|| invalid("The server gives no checksum for the file. Give it with --sha256."))?,
        name,
        url,
    })
}

async fn address_of(source: &str, http: &Http) -> Result<Url> {
    let source = ["https://huggingface.co/", "https://hf.co/", "huggingface.co/", "hf.co/"]
        .iter()
        .find_map(|site| Some(source.strip_prefix(site)?.split(['?', '#']).next()?.trim_end_matches('/')))
        .unwrap_or(source);
    if source.starts_with("https://") || source.starts_with("http://") {
        return source.parse().map_err(|error| invalid("That is not a web address.").caused_by(&error));
    }
    let source = percent_decode_str(source).decode_utf8_lossy();
    match source.split('/').collect::<Vec<_>>()[..] {
        [owner, repo] | [owner, repo, "tree", "main"]
            if !["", ".", ".."].contains(&owner) && !repo.ends_with(".gguf") =>
        {
            let (repo, quant) = repo.split_once(':').unwrap_or((repo, DEFAULT_QUANT));
            let file = file_in(owner, repo, quant, http).await?;
            at_hub([owner, repo, "resolve", "main"].into_iter().chain(file.split('/')))
        }
        [owner, repo, "blob" | "resolve", revision, ref file @ ..] if !file.is_empty() => {
            at_hub([owner, repo, "resolve", revision].into_iter().chain(file.iter().copied()))
        }
        [owner, repo, ref file @ ..] if !["", ".", "..", "~"].contains(&owner) && !file.is_empty() => {
            at_hub([owner, repo, "resolve", "main"].into_iter().chain(file.iter().copied()))
        }
        _ => Err(invalid("Give a model as OWNER/REPO, OWNER/REPO/FILE.gguf, a web address, or a file that exists.")),
    }
}

async fn file_in(owner: &str, repo: &str, quant: &str, http: &Http) -> Result<String> {
    #[derive(Deserialize)]
    struct Listing {
        siblings: Vec<Sibling>,
    }
    #[derive(Deserialize)]
    struct Sibling {
        rfilename: String,
    }
    let url = at_hub(["api", "models", owner, repo])?;
    let body = unless_stalled(read_body(send(http, Method::GET, &url, 0).await?, MAX_LISTING_BYTES)).await??;
    let listing: Listing = serde_json::from_slice(&body).map_err(|error| {
        Error::new(ErrorCode::BadReply, "The hub's list of files cannot be read.").caused_by(&error)
    })?;
    // A projector is the part of a model that sees pictures.
    let files = listing.siblings.into_iter().map(|it| it.rfilename);
    let files: Vec<_> = files.filter(|file| file.ends_with(".gguf") && !file.contains("mmproj")).collect();
    let endings = ['-', '.', '_', '/'].map(|mark| format!("{mark}{quant}.gguf").to_lowercase());
    let has_quant = |file: &&String| endings.iter().any(|ending| format!("/{file}").to_lowercase().ends_with(ending));
    let only = files.first().filter(|_| files.len() == 1 && quant == DEFAULT_QUANT);
    files.iter().find(has_quant).or(only).cloned().ok_or_else(|| match files.is_empty() {
        true => invalid(&format!("{owner}/{repo} has no GGUF file.")),
        false => invalid(&format!("{owner}/{repo} has no {quant} file. Name one of: {}.", files.join(", "))),
    })
}

/// `HF_ENDPOINT` names a mirror, as it does for the hub's own clients.
fn at_hub<'a>(path: impl IntoIterator<Item = &'a str>) -> Result<Url> {
    let hub = std::env::var("HF_ENDPOINT").ok().filter(|hub| !hub.is_empty());
    let not_a_url = || invalid("HF_ENDPOINT is not a web address.");
    let mut url: Url = hub.as_deref().unwrap_or(HUB).parse().map_err(|_| not_a_url())?;
    url.path_segments_mut().map_err(|()| not_a_url())?.pop_if_empty().extend(path);
    Ok(url)
}

/// It becomes a file's name, so it keeps only what is safe in one.
fn name_of(url: &Url) -> Result<String> {
    let file = percent_decode_str(url.path().rsplit('/').next().unwrap_or_default()).decode_utf8_lossy();
    let name = file.trim_end_matches(".gguf").replace(|c: char| !c.is_alphanumeric() && !"._-".contains(c), "_");
    match name.trim_matches('.') {
        "" => Err(invalid("The address names no file.")),
        name if name.contains("-of-000") => Err(invalid(
            "That model is in several parts. Download them yourself, and run `errand model use FIRST_PART`.",
        )),
        name => Ok(format!("{name:.100}")),
    }
}

fn as_sha256(text: &str) -> Option<String> {
    let digits = text.trim_start_matches("W/").trim_matches('"').to_lowercase();
    (digits.len() == 64 && digits.bytes().all(|digit| digit.is_ascii_hexdigit())).then_some(digits)
}

fn invalid(message: &str) -> Error {
    Error::new(ErrorCode::InvalidInput, message)
}
